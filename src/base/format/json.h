#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/format/text.h"
#include "base/format/time.h"

namespace kh {

/// One value of a document. Those inside it follow it in memory, in the order of the text.
struct JsonNode {
  enum class Type : std::uint8_t { Null, False, True, Number, Text, Array, Object };

  Type type = Type::Null;
  /// The nodes that it takes up, itself included.
  std::uint32_t extent = 1;
  /// Its name, if it is in an object.
  std::string key;
  /// A string's contents, or a number as it is written.
  std::string text;
};

/// Reads JSON of unknown shape without throwing: whatever is missing or of another type reads as empty.
/// It must not outlive its document.
class JsonView {
 public:
  JsonView() = default;
  explicit JsonView(const JsonNode& node) : node_(&node) {}

  JsonView operator[](std::string_view key) const;
  /// Present, and not null.
  explicit operator bool() const { return node_ != nullptr && !is(JsonNode::Type::Null); }
  [[nodiscard]] bool isObject() const { return is(JsonNode::Type::Object); }
  [[nodiscard]] bool isArray() const { return is(JsonNode::Type::Array); }
  [[nodiscard]] bool isText() const { return is(JsonNode::Type::Text); }
  [[nodiscard]] bool isTrue() const { return is(JsonNode::Type::True); }

  [[nodiscard]] const std::string& text() const;
  [[nodiscard]] std::int64_t integer() const;
  [[nodiscard]] std::optional<WallTime> time() const;
  [[nodiscard]] std::vector<JsonView> items() const;
  [[nodiscard]] std::vector<std::string> texts() const;
  [[nodiscard]] StringMap textMap() const;
  /// Of two members with one name, the last counts.
  [[nodiscard]] std::map<std::string_view, JsonView> members() const;
  /// Sorted.
  [[nodiscard]] std::vector<std::string> keys() const;
  /// Compact, with sorted keys.
  [[nodiscard]] std::string dump() const;

 private:
  [[nodiscard]] bool is(JsonNode::Type type) const { return node_ != nullptr && node_->type == type; }
  void appendTo(std::string& out) const;

  const JsonNode* node_ = nullptr;
};

/// nlohmann parses it, into one block of nodes.
class JsonDocument {
 public:
  /// Text that is not JSON gives an empty root.
  explicit JsonDocument(std::string_view text);
  [[nodiscard]] JsonView root() const { return nodes_->empty() ? JsonView() : JsonView(nodes_->front()); }

 private:
  std::shared_ptr<const std::vector<JsonNode>> nodes_;
};

/// Writes one compact object, member by member.
class JsonObject {
 public:
  JsonObject() = default;
  /// Begins with the members of that object, but for those named.
  explicit JsonObject(JsonView object, std::initializer_list<std::string_view> except = {});

  JsonObject& text(std::string_view key, std::string_view value);
  JsonObject& integer(std::string_view key, std::int64_t value);
  JsonObject& boolean(std::string_view key, bool value);
  JsonObject& texts(std::string_view key, const std::vector<std::string>& values);
  JsonObject& object(std::string_view key, const JsonObject& value) { return raw(key, value.str()); }
  JsonObject& objects(std::string_view key, const std::vector<JsonObject>& values);
  JsonObject& textMap(std::string_view key, const StringMap& values);
  /// `json` is written as it is.
  JsonObject& raw(std::string_view key, std::string_view json);
  [[nodiscard]] std::string str() const { return "{" + members_ + "}"; }

 private:
  void beginMember(std::string_view key);

  std::string members_;
};

std::string jsonText(std::string_view text);
/// Each item is JSON.
inline std::string jsonList(const std::vector<std::string>& items) {
  return "[" + join(items, ",") + "]";
}

}  // namespace kh
