#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kh::yaml {

struct Node;
using NodePtr = std::shared_ptr<const Node>;

struct Entry {
  std::string key;
  int line = 0;
  NodePtr value;
  bool quotedKey = false;
};

/// Aliases and merge keys are already resolved. The tree has no cycle, and is small enough to walk whole.
struct Node {
  enum class Kind : std::uint8_t { Null, Scalar, List, Map };

  Kind kind = Kind::Null;
  /// A scalar as it was written, whatever its type.
  std::string text;
  /// The scalar is text whatever it looks like, as it has quotes, is a block or is tagged `!!str`.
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

enum class Dialect : std::uint8_t {
  /// Keys stay as written, and a map's own keys win over those merged with `<<`.
  Plain,
  /// For manifests: the key `on` is `true`, `<<` overrules the keys above it, and `.inf` and null keys are errors.
  Kubectl,
};

struct Mistake {
  /// 0 if the mistake has no line.
  int line = 0;
  /// Repeats no word of a value, as any value may be a secret.
  std::string message;

  /// `line 3: ...`
  [[nodiscard]] std::string str() const;
};

struct Parsed {
  /// Empty documents are left out. There are none after an error.
  std::vector<NodePtr> documents;
  std::optional<Mistake> error;
};

Parsed parse(std::string_view text, const Limits& limits = {}, Dialect dialect = Dialect::Plain);

/// Adds the mistake's line of `text` to its message, as in `"\ttimeout: ..."`, with invisible characters escaped.
Mistake withQuotedLine(Mistake mistake, std::string_view text);

/// What pasting from a web page leaves in valid YAML: a no-break space in the indentation becomes part of a key, and
/// curly quotes part of a value. Keys and values in straight quotes are taken to be meant.
struct Strays {
  std::vector<Mistake> inKeys;
  /// Strays that only deserve a warning. A typographic mark in a key is among them.
  std::vector<Mistake> inValues;
};
Strays findStrays(const std::vector<NodePtr>& documents);

/// The JSON for a scalar that kubectl does not read as text: `yes` is `true`, and `0400` is `256`.
std::optional<std::string> asBooleanOrNumber(const Node& node);
std::string toJson(const Node& node);

}  // namespace kh::yaml
