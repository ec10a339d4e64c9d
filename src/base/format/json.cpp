#include "base/format/json.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <utility>

namespace kh {
namespace {

using Type = JsonNode::Type;

// Kubernetes objects have about one value in this many bytes.
constexpr std::size_t kBytesPerNode = 16;
constexpr std::size_t kMostReserved = 1024;
// The API server's limit, and room for an event around the object. It bounds the recursion of dump().
constexpr std::size_t kDeepest = 10010;

class NodeCollector final : public nlohmann::json::json_sax_t {
 public:
  explicit NodeCollector(std::vector<JsonNode>& nodes) : nodes_(nodes) {}

  bool null() override { return add(Type::Null); }
  bool boolean(bool value) override { return add(value ? Type::True : Type::False); }
  bool number_integer(number_integer_t value) override { return add(Type::Number, std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return add(Type::Number, std::to_string(value)); }
  bool number_float(number_float_t /*value*/, const string_t& text) override { return add(Type::Number, text); }
  bool string(string_t& value) override { return add(Type::Text, value); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(Type::Object); }
  bool start_array(std::size_t /*size*/) override { return open(Type::Array); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool key(string_t& name) override {
    key_ = name;
    return true;
  }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    return false;
  }

 private:
  bool add(Type type, std::string text = {}) {
    nodes_.push_back({.type = type, .key = std::exchange(key_, {}), .text = std::move(text)});
    return true;
  }
  bool open(Type type) {
    open_.push_back(nodes_.size());
    return add(type) && open_.size() <= kDeepest;
  }
  bool close() {
    nodes_[open_.back()].extent = static_cast<std::uint32_t>(nodes_.size() - open_.back());
    open_.pop_back();
    return true;
  }

  std::vector<JsonNode>& nodes_;
  std::vector<std::size_t> open_;
  std::string key_;
};

template <typename Visit>
void forEachChild(const JsonNode& parent, const Visit& visit) {
  for (const JsonNode* child = &parent + 1; child != &parent + parent.extent; child += child->extent) visit(*child);
}

}  // namespace

JsonView JsonView::operator[](std::string_view key) const {
  JsonView found;
  if (!isObject()) return found;
  forEachChild(*node_, [&](const JsonNode& member) {
    if (member.key == key) found = JsonView(member);
  });
  return found;
}

const std::string& JsonView::text() const {
  static const std::string empty;
  return isText() ? node_->text : empty;
}

std::int64_t JsonView::integer() const {
  return is(JsonNode::Type::Number) ? parseInteger(node_->text).value_or(0) : 0;
}

std::optional<WallTime> JsonView::time() const {
  return isText() ? parseTime(text()) : std::nullopt;
}

std::vector<JsonView> JsonView::items() const {
  std::vector<JsonView> views;
  if (isArray()) forEachChild(*node_, [&](const JsonNode& item) { views.emplace_back(item); });
  return views;
}

std::map<std::string_view, JsonView> JsonView::members() const {
  std::map<std::string_view, JsonView> views;
  if (isObject()) forEachChild(*node_, [&](const JsonNode& member) { views[member.key] = JsonView(member); });
  return views;
}

std::vector<std::string> JsonView::texts() const {
  std::vector<std::string> values;
  for (const JsonView item : items()) values.push_back(item.text());
  return values;
}

StringMap JsonView::textMap() const {
  StringMap values;
  for (const auto& [key, value] : members()) values.emplace(key, value.text());
  return values;
}

std::vector<std::string> JsonView::keys() const {
  std::vector<std::string> keys;
  for (const auto& [key, value] : members()) keys.emplace_back(key);
  return keys;
}

std::string JsonView::dump() const {
  std::string out;
  appendTo(out);
  out.shrink_to_fit();
  return out;
}

void JsonView::appendTo(std::string& out) const {
  const std::size_t start = out.size();
  const auto separate = [&] { out += out.size() > start + 1 ? "," : ""; };
  if (isObject()) {
    out += '{';
    for (const auto& [key, value] : members()) {
      separate();
      appendJsonString(out, key);
      value.appendTo(out += ':');
    }
    out += '}';
  } else if (isArray()) {
    out += '[';
    for (const JsonView item : items()) {
      separate();
      item.appendTo(out);
    }
    out += ']';
  } else if (isText()) {
    appendJsonString(out, node_->text);
  } else if (is(JsonNode::Type::Number)) {
    out += node_->text;
  } else if (*this) {
    out += isTrue() ? "true" : "false";
  } else {
    out += "null";
  }
}

JsonDocument::JsonDocument(std::string_view text) {
  std::vector<JsonNode> nodes;
  nodes.reserve(std::min(text.size() / kBytesPerNode, kMostReserved));
  NodeCollector collector(nodes);
  if (!nlohmann::json::sax_parse(text, &collector)) nodes.clear();
  nodes_ = std::make_shared<const std::vector<JsonNode>>(std::move(nodes));
}

std::string jsonText(std::string_view text) {
  std::string out;
  appendJsonString(out, text);
  return out;
}

JsonObject::JsonObject(JsonView object, std::initializer_list<std::string_view> except) {
  for (const auto& [key, value] : object.members()) {
    if (std::ranges::count(except, key) == 0) raw(key, value.dump());
  }
}

void JsonObject::beginMember(std::string_view key) {
  if (!members_.empty()) members_ += ',';
  appendJsonString(members_, key);
  members_ += ':';
}

JsonObject& JsonObject::text(std::string_view key, std::string_view value) {
  beginMember(key);
  appendJsonString(members_, value);
  return *this;
}

JsonObject& JsonObject::integer(std::string_view key, std::int64_t value) {
  return raw(key, std::to_string(value));
}

JsonObject& JsonObject::boolean(std::string_view key, bool value) {
  return raw(key, value ? "true" : "false");
}

JsonObject& JsonObject::texts(std::string_view key, const std::vector<std::string>& values) {
  std::vector<std::string> items(values.size());
  std::ranges::transform(values, items.begin(), jsonText);
  return raw(key, jsonList(items));
}

JsonObject& JsonObject::objects(std::string_view key, const std::vector<JsonObject>& values) {
  std::vector<std::string> items(values.size());
  std::ranges::transform(values, items.begin(), &JsonObject::str);
  return raw(key, jsonList(items));
}

JsonObject& JsonObject::textMap(std::string_view key, const StringMap& values) {
  JsonObject map;
  for (const auto& [name, value] : values) map.text(name, value);
  return object(key, map);
}

JsonObject& JsonObject::raw(std::string_view key, std::string_view json) {
  beginMember(key);
  members_ += json;
  return *this;
}

}  // namespace kh
