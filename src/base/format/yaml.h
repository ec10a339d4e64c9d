#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/expected.h"

namespace kh::yaml {

struct Node;
using NodePtr = std::shared_ptr<const Node>;

struct Entry {
  std::string key;
  int line = 0;
  NodePtr value;
};

/// Aliases and merge keys are already resolved. The tree has no cycle, and is small enough to walk whole.
struct Node {
  enum class Kind : std::uint8_t { Null, Scalar, List, Map };

  Kind kind = Kind::Null;
  /// A scalar as it was written, whatever its type.
  std::string text;
  bool quoted = false;
  int line = 0;
  std::vector<NodePtr> items;
  /// A repeated key appears each time.
  std::vector<Entry> entries;

  /// The key's last value, or a null node.
  const Node& operator[](std::string_view key) const;
};

struct Limits {
  /// How much the tree, with every alias written out, may weigh beyond the text itself.
  std::size_t spareWeightBytes = std::size_t{8} << 20U;
  /// yaml-cpp scans a whole `[...]` or `{...}` before it reports any of it, at some 300 bytes for each of these marks.
  std::ptrdiff_t flowMarks = 50'000;
};

/// The documents that are not empty. An error names the line, and repeats none of the text, which may be secret.
Expected<std::vector<NodePtr>> parse(std::string_view text, const Limits& limits = {});

/// Takes apart a message that begins with `<prefix><line>: `, as parse()'s errors do. The line is 0 for any other.
std::pair<int, std::string> locate(std::string_view message, std::string_view prefix = "line ");

/// Plain scalars get the types that kubectl gives them: `yes` is a boolean and `8080` a number.
std::string toJson(const Node& node);

}  // namespace kh::yaml
