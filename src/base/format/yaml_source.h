#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kh::yaml {

/// A character that an editor or a web page left where YAML has no use for it.
struct Blemish {
  enum class Kind : std::uint8_t {
    /// We read what was meant, but kubectl would not.
    Forgiven,
    /// It is read as part of a value, which is seldom what was meant.
    Doubtful,
    /// parse() refuses the text.
    Fatal,
  };

  Kind kind = Kind::Fatal;
  int line = 0;
  /// Names the character and the cure, and repeats none of the text.
  std::string message;
};

struct Source {
  /// With `\n` after each line, and with plain spaces around keys and values.
  std::string text;
  /// The first few of each kind.
  std::vector<Blemish> blemishes;

  void note(Blemish::Kind kind, int line, std::string message);
  [[nodiscard]] std::vector<Blemish> only(Blemish::Kind kind) const;
};

/// yaml-cpp decodes such a file itself, so it is not tidied.
bool isUtf16(std::string_view bytes);
/// What parse() makes of a file before it reads it. Quotes, blocks, comments and the inside of a value are left alone.
Source tidy(std::string_view bytes);

}  // namespace kh::yaml
