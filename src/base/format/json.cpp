#include "base/format/json.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <utility>

#include "base/format/json_nodes.h"

namespace kh {
namespace {

template <typename T>
const T* heldBy(const JsonNode* node) {
  return node != nullptr ? std::get_if<T>(&node->value) : nullptr;
}

void copyInto(nlohmann::json& tree, const JsonNode& node) {
  std::visit(
      [&tree]<typename T>(const T& value) {
        if constexpr (std::is_same_v<T, JsonNode::Container>) {
          tree = value.isObject ? nlohmann::json::object() : nlohmann::json::array();
        } else if constexpr (std::is_pointer_v<T>) {
          tree = *value;
        } else {
          tree = value;
        }
      },
      node.value);
  node.forEachChild(
      [&tree](const JsonNode& child) { copyInto(tree.is_object() ? tree[child.key] : tree.emplace_back(), child); });
}

nlohmann::json treeOf(const JsonNode* node) {
  nlohmann::json tree;
  if (node != nullptr) copyInto(tree, *node);
  return tree;
}

/// The index is written as in a pointer: with no sign, and no leading zero.
JsonView itemAt(const JsonNode& list, const std::string& index) {
  JsonView found;
  std::int64_t toSkip = parseInteger(index).value_or(-1);
  if (toSkip < 0 || std::to_string(toSkip) != index) return found;
  list.forEachChild([&](const JsonNode& item) {
    if (toSkip-- == 0) found = JsonView(item);
  });
  return found;
}

}  // namespace

JsonView JsonView::operator[](std::string_view key) const {
  JsonView found;
  if (!isObject()) return found;
  node_->forEachChild([&](const JsonNode& child) {
    if (child.key == key) found = JsonView(child);
  });
  return found;
}

std::optional<JsonView> JsonView::at(const std::string& pointer) const try {
  std::vector<std::string> steps;
  for (nlohmann::json::json_pointer rest(pointer); !rest.empty(); rest.pop_back()) steps.push_back(rest.back());
  JsonView place = *this;
  for (; !steps.empty(); steps.pop_back())
    place = place.isArray() ? itemAt(*place.node_, steps.back()) : place[steps.back()];
  return place.node_ != nullptr ? std::optional(place) : std::nullopt;
} catch (const nlohmann::json::exception&) {
  return std::nullopt;
}

bool JsonView::operator==(const JsonView& other) const {
  return treeOf(node_) == treeOf(other.node_);
}

JsonView::operator bool() const {
  return node_ != nullptr && heldBy<std::nullptr_t>(node_) == nullptr;
}

bool JsonView::isObject() const {
  const auto* container = heldBy<JsonNode::Container>(node_);
  return container != nullptr && container->isObject;
}

bool JsonView::isArray() const {
  return heldBy<JsonNode::Container>(node_) != nullptr && !isObject();
}

bool JsonView::isText() const {
  return heldBy<const std::string*>(node_) != nullptr;
}

bool JsonView::isTrue() const {
  const auto* value = heldBy<bool>(node_);
  return value != nullptr && *value;
}

const std::string& JsonView::text() const {
  static const std::string empty;
  const auto* value = heldBy<const std::string*>(node_);
  return value != nullptr ? **value : empty;
}

std::int64_t JsonView::integer() const {
  if (const auto* negative = heldBy<std::int64_t>(node_)) return *negative;
  const auto* value = heldBy<std::uint64_t>(node_);
  return value != nullptr && *value <= INT64_MAX ? static_cast<std::int64_t>(*value) : 0;
}

std::optional<double> JsonView::number() const {
  if (const auto* value = heldBy<std::int64_t>(node_)) return static_cast<double>(*value);
  if (const auto* value = heldBy<std::uint64_t>(node_)) return static_cast<double>(*value);
  const auto* value = heldBy<double>(node_);
  return value != nullptr ? std::optional(*value) : std::nullopt;
}

std::optional<WallTime> JsonView::time() const {
  return isText() ? parseTime(text()) : std::nullopt;
}

std::vector<JsonView> JsonView::items() const {
  std::vector<JsonView> views;
  if (isArray()) node_->forEachChild([&](const JsonNode& child) { views.emplace_back(child); });
  return views;
}

std::map<std::string_view, JsonView> JsonView::members() const {
  std::map<std::string_view, JsonView> views;
  if (isObject()) node_->forEachChild([&](const JsonNode& child) { views[child.key] = JsonView(child); });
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
  std::string text = treeOf(node_).dump();
  text.shrink_to_fit();
  return text;
}

JsonDocument::JsonDocument(std::string_view text) : nodes_(std::make_shared<const JsonNodes>(text)) {}

JsonView JsonDocument::root() const {
  return JsonView(nodes_->root());
}

bool isJsonPointer(const std::string& text) try {
  return nlohmann::json::json_pointer(text).to_string() == text;
} catch (const nlohmann::json::exception&) {
  return false;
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
