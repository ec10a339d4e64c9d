#include "base/format/yaml.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>
#include <utility>

#include "base/format/text.h"
#include "base/format/yaml_source.h"

namespace kh::yaml {
namespace {

constexpr std::size_t deepestNesting = 64;
constexpr std::size_t nodeWeightBytes = 64;

[[noreturn]] void refuse(const YAML::Mark& mark, const std::string& reason) {
  throw YAML::ParserException(mark, reason);
}

/// The map's own keys win over merged ones, and an earlier source over a later one.
void merge(Node& map, const std::vector<NodePtr>& sources) {
  std::set<std::string> taken;
  for (const Entry& entry : map.entries) taken.insert(entry.key);
  for (const NodePtr& source : sources) {
    for (const Entry& entry : source->entries) {
      if (!taken.contains(entry.key)) map.entries.push_back(entry);
    }
    for (const Entry& entry : source->entries) taken.insert(entry.key);
  }
}

/// yaml-cpp's own tree knows no merge keys, may hold cycles and has no bound on its size.
class TreeBuilder final : public YAML::EventHandler {
 public:
  explicit TreeBuilder(std::size_t weightLimit) : weightLimit_(weightLimit) {}

  std::vector<NodePtr> takeDocuments() { return std::move(documents_); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // At a stray comma, yaml-cpp would report empty documents for ever.
    if (std::exchange(documentPosition_, mark.pos) == mark.pos) refuse(mark, "unexpected character");
    anchors_.clear();
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    open({}, mark, anchor);
    close();
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    open({.kind = Node::Kind::Scalar, .text = value, .quoted = tag != "?"}, mark, anchor);
    close();
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) refuse(mark, "an alias refers to a value that contains it");
    addWeight(found->second.weight, mark);
    attach(found->second.node, mark);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open({.kind = Node::Kind::List}, mark, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open({.kind = Node::Kind::Map}, mark, anchor);
  }
  void OnMapEnd() override { close(); }

 private:
  struct Unfinished {
    Node node;
    YAML::Mark mark;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::size_t weightBefore = 0;
    /// The key whose value comes next.
    NodePtr key;
    int keyLine = 0;
    std::vector<NodePtr> mergeSources;
  };
  struct Anchored {
    NodePtr node;
    std::size_t weight = 0;
  };

  void addWeight(std::size_t bytes, const YAML::Mark& mark) {
    weight_ += bytes;
    if (weight_ > weightLimit_) refuse(mark, "too many values, counting those that aliases repeat");
  }

  void open(Node node, const YAML::Mark& mark, YAML::anchor_t anchor) {
    if (path_.size() > deepestNesting) refuse(mark, "nested more than " + std::to_string(deepestNesting) + " deep");
    node.line = mark.line + 1;
    path_.push_back({.node = std::move(node), .mark = mark, .anchor = anchor, .weightBefore = weight_});
    addWeight(nodeWeightBytes + path_.back().node.text.size(), mark);
  }

  void close() {
    Unfinished last = std::move(path_.back());
    path_.pop_back();
    if (!last.mergeSources.empty()) merge(last.node, last.mergeSources);
    const NodePtr node = std::make_shared<const Node>(std::move(last.node));
    if (last.anchor != YAML::NullAnchor) anchors_[last.anchor] = {node, weight_ - last.weightBefore};
    attach(node, last.mark);
  }

  void attach(const NodePtr& node, const YAML::Mark& mark) {
    if (path_.empty()) {
      if (node->kind != Node::Kind::Null) documents_.push_back(node);
    } else if (path_.back().node.kind == Node::Kind::List) {
      path_.back().node.items.push_back(node);
    } else {
      attachToMap(path_.back(), node, mark);
    }
  }

  static void attachToMap(Unfinished& map, const NodePtr& node, const YAML::Mark& mark) {
    if (!map.key) {
      if (node->kind == Node::Kind::List || node->kind == Node::Kind::Map) refuse(mark, "a key must be plain text");
      map.key = node;
      map.keyLine = mark.line + 1;
      return;
    }
    const NodePtr key = std::exchange(map.key, nullptr);
    if (key->text != "<<" || key->quoted) {
      map.node.entries.push_back({key->text, map.keyLine, node});
      return;
    }
    for (const NodePtr& source : node->kind == Node::Kind::List ? node->items : std::vector{node}) {
      if (source->kind != Node::Kind::Map) refuse(mark, "only maps can be merged with <<");
      map.mergeSources.push_back(source);
    }
  }

  std::size_t weightLimit_;
  std::size_t weight_ = 0;
  int documentPosition_ = -1;
  std::vector<Unfinished> path_;
  std::map<YAML::anchor_t, Anchored> anchors_;
  std::vector<NodePtr> documents_;
};

Error atLine(int line, const std::string& reason) {
  return {"line " + std::to_string(line) + ": " + reason};
}

Error explain(const YAML::Exception& failure, const std::vector<Blemish>& blemishes) {
  if (failure.msg == YAML::ErrorMsg::EOF_IN_SCALAR) return {"a quote is never closed"};
  const int line = failure.mark.line + 1;
  // After a colon, yaml-cpp's messages repeat the input.
  const std::string reason = failure.msg.substr(0, failure.msg.find(':'));
  // A key that was read as text is noticed only at the next.
  const auto cause = std::ranges::find_if(blemishes, [line](const Blemish& each) {
    return each.line == line || (each.line == line - 1 && each.kind == Blemish::Kind::Doubtful);
  });
  return cause == blemishes.end() ? atLine(line, reason) : atLine(cause->line, cause->message + " (" + reason + ")");
}

}  // namespace

const Node& Node::operator[](std::string_view key) const {
  static const Node null;
  const auto found = std::ranges::find(entries.rbegin(), entries.rend(), key, &Entry::key);
  return found == entries.rend() ? null : *found->value;
}

Expected<std::vector<NodePtr>> parse(std::string_view text, const Limits& limits) {
  if (std::ranges::count_if(text, [](char c) { return c == '[' || c == '{' || c == ','; }) > limits.flowMarks) {
    return Error{"more than " + std::to_string(limits.flowMarks) + " brackets and commas"};
  }
  Source source = tidy(text);
  if (const auto fatal = source.only(Blemish::Kind::Fatal); !fatal.empty())
    return atLine(fatal.front().line, fatal.front().message);
  // yaml-cpp overlooks an unclosed quote if the text ends with a line break.
  if (!isUtf16(text)) source.text += source.text.ends_with('\n') ? "#" : "\n#";
  try {
    std::istringstream input(std::move(source.text));
    YAML::Parser parser(input);
    TreeBuilder builder(text.size() + limits.spareWeightBytes);
    while (parser.HandleNextDocument(builder)) {
    }
    return builder.takeDocuments();
  } catch (const YAML::Exception& failure) {
    return explain(failure, source.blemishes);
  }
}

std::pair<int, std::string> locate(std::string_view message, std::string_view prefix) {
  if (message.starts_with(prefix)) message.remove_prefix(prefix.size());
  const std::size_t end = message.find(": ");
  const auto line = parseInteger(message.substr(0, end));
  return {static_cast<int>(line.value_or(0)), std::string(trim(line ? message.substr(end + 2) : message))};
}

}  // namespace kh::yaml
