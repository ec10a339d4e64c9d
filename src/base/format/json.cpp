#include "base/format/json.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <utility>

namespace kh {
namespace {

// The API server's limit, and room for an event around the object. It bounds the recursion of dump().
constexpr std::size_t kDeepest = 10010;

bool isTooDeep(const nlohmann::json& root) {
  std::vector<std::pair<const nlohmann::json*, std::size_t>> unvisited{{&root, 1}};
  while (!unvisited.empty() && unvisited.back().second <= kDeepest) {
    const auto [value, depth] = unvisited.back();
    unvisited.pop_back();
    for (const nlohmann::json& child : *value) {
      if (child.is_structured()) unvisited.emplace_back(&child, depth + 1);
    }
  }
  return !unvisited.empty();
}

}  // namespace

JsonView JsonView::operator[](std::string_view key) const {
  if (!isObject()) return {};
  const auto found = value_->find(key);
  return found == value_->end() ? JsonView() : JsonView(*found);
}

std::optional<JsonView> JsonView::at(const std::string& pointer) const try {
  if (value_ == nullptr) return std::nullopt;
  return JsonView(value_->at(nlohmann::json::json_pointer(pointer)));
} catch (const nlohmann::json::exception&) {
  return std::nullopt;
}

bool JsonView::operator==(const JsonView& other) const {
  return *this && other ? *value_ == *other.value_ : !*this && !other;
}

JsonView::operator bool() const {
  return value_ != nullptr && !value_->is_null();
}

bool JsonView::isObject() const {
  return *this && value_->is_object();
}

bool JsonView::isArray() const {
  return *this && value_->is_array();
}

bool JsonView::isText() const {
  return *this && value_->is_string();
}

bool JsonView::isTrue() const {
  return *this && *value_ == true;
}

const std::string& JsonView::text() const {
  static const std::string empty;
  return isText() ? value_->get_ref<const std::string&>() : empty;
}

std::int64_t JsonView::integer() const {
  const bool fits = *this && value_->is_number_integer() &&
                    (!value_->is_number_unsigned() || value_->get<std::uint64_t>() <= INT64_MAX);
  return fits ? value_->get<std::int64_t>() : 0;
}

std::optional<double> JsonView::number() const {
  return *this && value_->is_number() ? std::optional(value_->get<double>()) : std::nullopt;
}

std::optional<WallTime> JsonView::time() const {
  return isText() ? parseTime(text()) : std::nullopt;
}

std::vector<JsonView> JsonView::items() const {
  return isArray() ? std::vector<JsonView>(value_->begin(), value_->end()) : std::vector<JsonView>();
}

std::map<std::string_view, JsonView> JsonView::members() const {
  std::map<std::string_view, JsonView> views;
  if (!isObject()) return views;
  for (const auto& [key, value] : value_->get_ref<const nlohmann::json::object_t&>())
    views.emplace(key, JsonView(value));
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
  std::string text = *this ? value_->dump() : "null";
  text.shrink_to_fit();
  return text;
}

JsonDocument::JsonDocument(std::string_view text) {
  nlohmann::json root = nlohmann::json::parse(text, nullptr, false);
  if (root.is_discarded() || (text.size() > 2 * kDeepest && isTooDeep(root))) root = nullptr;
  root_ = std::make_shared<const nlohmann::json>(std::move(root));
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
