#include "base/format/yaml.h"

#include <glib.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <map>
#include <set>
#include <sstream>
#include <utility>

#include "base/format/text.h"

namespace kh::yaml {
namespace {

constexpr std::size_t kDeepestNesting = 64;
constexpr std::size_t kNodeWeightBytes = 64;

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

/// yaml-cpp passes broken UTF-8 on, and itself writes the escape `\_` as one byte of Latin-1.
std::string requireUtf8(std::string_view text, const YAML::Mark& mark) {
  std::string valid;
  for (const char* bad = nullptr; g_utf8_validate_len(text.data(), text.size(), &bad) == FALSE;) {
    if (*bad != '\0' && *bad != '\xA0') refuse(mark, "the text is not UTF-8; save the file as UTF-8");
    const auto validBytes = static_cast<std::size_t>(bad - text.data());
    valid.append(text, 0, validBytes).append(*bad == '\0' ? "" : "\xC2").append(1, *bad);
    text.remove_prefix(validBytes + 1);
  }
  return valid.append(text);
}

Node readScalar(const std::string& tag, const std::string& value, const YAML::Mark& mark) {
  const auto hasTag = [&tag](const std::string& name) { return tag == "tag:yaml.org,2002:" + name; };
  if (hasTag("null")) return {};
  Node node{.kind = Node::Kind::Scalar, .text = requireUtf8(value, mark)};
  if (hasTag("int") || hasTag("float") || hasTag("bool")) {
    if (!asBooleanOrNumber(node)) refuse(mark, "the value does not fit its tag");
    return node;
  }
  if (hasTag("binary")) {
    const std::optional<std::string> bytes = base64Decode(value);
    if (!bytes) refuse(mark, "the value is not base64");
    node.text = validUtf8(*bytes);
  }
  // yaml-cpp gives the tag "?" to a scalar with neither quotes nor a tag.
  node.quoted = tag != "?";
  return node;
}

bool isInfiniteOrNan(const Node& node) {
  static const std::set<std::string> words = {".inf", "+.inf", "-.inf", ".nan"};
  return !node.quoted && words.contains(lowerCase(node.text));
}

/// yaml-cpp's own tree knows no merge keys, may hold cycles and has no bound on its size.
class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(std::size_t weightLimit, Dialect dialect) : weightLimit_(weightLimit), dialect_(dialect) {}

  /// Throws YAML::Exception.
  std::vector<NodePtr> read(const std::string& text) {
    std::istringstream input(text);
    YAML::Parser parser(input);
    while (parser.HandleNextDocument(*this)) {
    }
    return std::move(documents_);
  }

  [[nodiscard]] const Node& lastScalar() const { return lastScalar_; }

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
    open(readScalar(tag, value, mark), mark, anchor);
    lastScalar_ = path_.back().node;
    if (dialect_ == Dialect::Kubectl && isInfiniteOrNan(lastScalar_))
      refuse(mark, "JSON has no such number; put the value in quotes");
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
    if (path_.size() > kDeepestNesting) refuse(mark, "nested more than " + std::to_string(kDeepestNesting) + " deep");
    node.line = mark.line + 1;
    path_.push_back({.node = std::move(node), .mark = mark, .anchor = anchor, .weightBefore = weight_});
    addWeight(kNodeWeightBytes + path_.back().node.text.size(), mark);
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

  void attachToMap(Unfinished& map, const NodePtr& node, const YAML::Mark& mark) const {
    if (!map.key) {
      if (node->kind == Node::Kind::List || node->kind == Node::Kind::Map) refuse(mark, "a key must be plain text");
      if (node->kind == Node::Kind::Null && dialect_ == Dialect::Kubectl)
        refuse(mark, "a key is null; put it in quotes");
      map.key = node;
      map.keyLine = mark.line + 1;
      return;
    }
    const NodePtr key = std::exchange(map.key, nullptr);
    if (key->text != "<<" || key->quoted) {
      const std::string name = dialect_ == Dialect::Kubectl ? asBooleanOrNumber(*key).value_or(key->text) : key->text;
      map.node.entries.push_back({name, map.keyLine, node, key->quoted});
      return;
    }
    const std::vector<NodePtr> sources = node->kind == Node::Kind::List ? node->items : std::vector{node};
    std::set<std::string_view> mergedKeys;
    for (const NodePtr& source : sources) {
      if (source->kind != Node::Kind::Map) refuse(mark, "only maps can be merged with <<");
      for (const Entry& entry : source->entries) mergedKeys.insert(entry.key);
    }
    const bool overrules = dialect_ == Dialect::Kubectl;
    if (overrules) std::erase_if(map.node.entries, [&](const Entry& entry) { return mergedKeys.contains(entry.key); });
    map.mergeSources.insert(overrules ? map.mergeSources.begin() : map.mergeSources.end(), sources.begin(),
                            sources.end());
  }

  std::size_t weightLimit_;
  Dialect dialect_;
  Node lastScalar_;
  std::size_t weight_ = 0;
  int documentPosition_ = -1;
  std::vector<Unfinished> path_;
  std::map<YAML::anchor_t, Anchored> anchors_;
  std::vector<NodePtr> documents_;
};

/// yaml-cpp 0.7 does not take a bare CR for a line's end, and skips a byte-order mark only before the first document.
std::string withPlainLines(std::string_view bytes) {
  std::string text(bytes);
  // UTF-16, which yaml-cpp decodes itself, cannot be edited byte by byte.
  if (text.find('\0') != std::string::npos) return text;
  for (const char* lineEnd : {"\r\r\n", "\r\n", "\r"}) boost::replace_all(text, lineEnd, "\n");
  boost::replace_all(text, "---\n\uFEFF", "---\n");
  return text;
}

/// yaml-cpp overlooks a quote that is never closed if the text ends with a line break, so this reads it with more
/// after that. Two equal bytes are text in every encoding.
bool endsInsideQuotes(const std::string& text, std::size_t weightLimit) {
  try {
    TreeBuilder(weightLimit, Dialect::Plain).read(text + "##");
    return false;
  } catch (const YAML::Exception& failure) {
    return failure.msg == YAML::ErrorMsg::EOF_IN_SCALAR;
  }
}

}  // namespace

const Node& Node::operator[](std::string_view key) const {
  static const Node null;
  const auto found = std::ranges::find(entries.rbegin(), entries.rend(), key, &Entry::key);
  return found == entries.rend() ? null : *found->value;
}

Parsed parse(std::string_view text, const Limits& limits, Dialect dialect) {
  if (std::ranges::count_if(text, [](char c) { return c == '[' || c == '{' || c == ','; }) > limits.flowMarks)
    return {.error = Mistake{.message = "more than " + std::to_string(limits.flowMarks) + " brackets and commas"}};
  const std::string lines = withPlainLines(text);
  const std::size_t weightLimit = text.size() + limits.spareWeightBytes;
  TreeBuilder builder(weightLimit, dialect);
  try {
    std::vector<NodePtr> documents = builder.read(lines);
    if (!builder.lastScalar().quoted || !endsInsideQuotes(lines, weightLimit))
      return {.documents = std::move(documents)};
  } catch (const YAML::Exception& failure) {
    // After a colon, yaml-cpp's messages repeat the input.
    const Mistake mistake{failure.mark.line + 1, failure.msg.substr(0, failure.msg.find(':'))};
    if (failure.msg != YAML::ErrorMsg::EOF_IN_SCALAR) return {.error = withQuotedLine(mistake, lines)};
  }
  return {.error = withQuotedLine({builder.lastScalar().line, "a quote is never closed"}, lines)};
}

}  // namespace kh::yaml
