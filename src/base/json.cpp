#include "base/json.h"

#include <nlohmann/json.hpp>

namespace kh {

JsonView JsonView::operator[](std::string_view key) const {
  if (!isObject()) return {};
  const auto& members = value_->get_ref<const nlohmann::json::object_t&>();
  const auto found = members.find(key);
  return found == members.end() ? JsonView() : JsonView(found->second);
}

JsonView::operator bool() const {
  return value_ != nullptr && !value_->is_null() && !value_->is_discarded();
}

bool JsonView::isObject() const {
  return value_ != nullptr && value_->is_object();
}

bool JsonView::isArray() const {
  return value_ != nullptr && value_->is_array();
}

bool JsonView::isText() const {
  return value_ != nullptr && value_->is_string();
}

bool JsonView::isTrue() const {
  return value_ != nullptr && value_->is_boolean() && value_->get<bool>();
}

const std::string& JsonView::text() const {
  static const std::string empty;
  return isText() ? value_->get_ref<const std::string&>() : empty;
}

std::int64_t JsonView::integer() const {
  return value_ != nullptr && value_->is_number_integer() ? value_->get<std::int64_t>() : 0;
}

std::optional<WallTime> JsonView::time() const {
  return isText() ? parseTime(text()) : std::nullopt;
}

std::vector<JsonView> JsonView::items() const {
  std::vector<JsonView> views;
  if (!isArray()) return views;
  views.reserve(value_->size());
  for (const auto& item : *value_) views.emplace_back(item);
  return views;
}

std::vector<std::string> JsonView::texts() const {
  std::vector<std::string> values;
  for (const JsonView item : items()) values.push_back(item.text());
  return values;
}

StringMap JsonView::textMap() const {
  StringMap values;
  if (!isObject()) return values;
  for (const auto& [key, value] : value_->get_ref<const nlohmann::json::object_t&>()) {
    values.emplace(key, JsonView(value).text());
  }
  return values;
}

std::vector<std::string> JsonView::keys() const {
  std::vector<std::string> keys;
  if (!isObject()) return keys;
  keys.reserve(value_->size());
  for (const auto& [key, value] : value_->get_ref<const nlohmann::json::object_t&>()) keys.push_back(key);
  return keys;
}

std::string JsonView::dump() const {
  if (!*this) return "null";
  std::string text = value_->dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  text.shrink_to_fit();
  return text;
}

JsonDocument::JsonDocument(std::string_view text)
    : value_(std::make_shared<const nlohmann::json>(nlohmann::json::parse(text, nullptr, false))) {}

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
