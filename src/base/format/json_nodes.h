#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/async/handle.h"

namespace kh {

/// One value of a document. Those inside it follow it in memory, in the order of the text.
struct JsonNode {
  struct Container {
    bool isObject = false;
    std::uint32_t descendants = 0;
  };

  /// Its name, if it is in an object.
  std::string_view key;
  std::variant<std::nullptr_t, bool, std::int64_t, std::uint64_t, double, const std::string*, Container> value;

  /// Calls `visit` with each value directly inside it.
  template <typename Visit>
  void forEachChild(Visit visit) const {
    for (const JsonNode* child = this + 1; child != end(); child = child->end()) visit(*child);
  }

 private:
  [[nodiscard]] const JsonNode* end() const {
    const auto* container = std::get_if<Container>(&value);
    return this + 1 + (container != nullptr ? container->descendants : 0);
  }
};

/// What nlohmann's parser reads, in a few blocks. Its own tree allocates for each value, which adds a tenth to the CPU
/// time of a run in `make bench`.
class JsonNodes : public Immovable {
 public:
  explicit JsonNodes(std::string_view text);
  /// It is null if the text is not JSON.
  [[nodiscard]] const JsonNode& root() const { return nodes_.front(); }

 private:
  class Collector;

  std::vector<JsonNode> nodes_;
  std::string keys_;
  std::deque<std::string> texts_;
};

}  // namespace kh
