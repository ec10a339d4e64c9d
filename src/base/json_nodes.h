#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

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

/// Empty if the text is not JSON. One block is far cheaper to build and free than nlohmann's tree.
std::vector<JsonNode> parseJsonNodes(std::string_view text);

}  // namespace kh
