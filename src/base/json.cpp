#include "base/json.h"

namespace kh {
namespace {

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

JsonDocument::JsonDocument(std::string_view text)
    : nodes_(std::make_shared<const std::vector<JsonNode>>(parseJsonNodes(text))) {}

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
  raw(key, "[");
  for (const std::string& value : values) {
    if (&value != values.data()) members_ += ',';
    appendJsonString(members_, value);
  }
  members_ += ']';
  return *this;
}

JsonObject& JsonObject::objects(std::string_view key, const std::vector<JsonObject>& values) {
  std::string list;
  for (const JsonObject& value : values) list += (list.empty() ? "" : ",") + value.str();
  return raw(key, "[" + list + "]");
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
