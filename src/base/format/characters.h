#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace kh {

struct Character {
  char32_t code = 0;
  std::size_t bytes = 0;
  /// If not, `code` is the one byte.
  bool isUtf8 = true;

  /// It looks like a space or a line's end, but is none of ASCII's.
  [[nodiscard]] bool isOddSpace() const;
  /// It takes no room. The joiners are not among these, as emoji and some scripts are spelt with them.
  [[nodiscard]] bool isInvisible() const;
  [[nodiscard]] bool isHidden() const { return isOddSpace() || isInvisible(); }
  [[nodiscard]] bool isCurlyQuote() const;
  [[nodiscard]] bool isOddDash() const;
  /// Such as `a no-break space (U+00A0)`.
  [[nodiscard]] std::string name() const;
};

/// Of no bytes if the text is empty.
Character firstCharacter(std::string_view text);
std::optional<Character> findCharacter(std::string_view text, bool (*matches)(Character));
std::optional<Character> findHiddenCharacter(std::string_view text);
/// As macOS writes the names of files. It looks the same as text that has not, and does not equal it.
bool hasSeparateAccents(const std::string& text);

}  // namespace kh
