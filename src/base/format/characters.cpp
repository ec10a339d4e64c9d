#include "base/format/characters.h"

#include <glib.h>

#include <map>

#include "base/format/text.h"

namespace kh {
namespace {

const char* kindOf(Character character) {
  static const std::map<char32_t, const char*> names = {
      {U'\t', "a tab"},
      {U'\r', "a bare carriage return"},
      {U'\u00A0', "a no-break space"},
      {U'\u00AD', "a soft hyphen"},
      {U'\u2007', "a figure space"},
      {U'\u200B', "a zero-width space"},
      {U'\u2022', "a bullet"},
      {U'\u2028', "a line separator"},
      {U'\u2029', "a paragraph separator"},
      {U'\u202F', "a narrow no-break space"},
      {U'\u3000', "a full-width space"},
      {U'\uFEFF', "a byte-order mark"},
      {U'\uFF0C', "a full-width comma"},
      {U'\uFF1A', "a full-width colon"},
  };
  if (const auto found = names.find(character.code); found != names.end()) return found->second;
  if (character.isOddSpace()) return "a typographic space";
  if (character.isOddDash()) return "a typographic dash";
  if (character.isCurlyQuote()) return "a curly quote";
  return g_unichar_iscntrl(character.code) != FALSE ? "a control character" : "an invisible character";
}

}  // namespace

bool Character::isOddSpace() const {
  return isUtf8 && bytes > 1 && g_unichar_isspace(code) != FALSE;
}

bool Character::isInvisible() const {
  const bool setsDirectionOrBreaks = code >= U'\u200E' && code <= 0x206F && g_unichar_type(code) == G_UNICODE_FORMAT;
  return isUtf8 && (code == U'\u00AD' || code == U'\u200B' || code == U'\uFEFF' || setsDirectionOrBreaks);
}

bool Character::isCurlyQuote() const {
  return code >= U'‘' && code <= U'‟';
}

bool Character::isOddDash() const {
  return code == U'\u2212' || (code > 0xFF && g_unichar_type(code) == G_UNICODE_DASH_PUNCTUATION);
}

std::string Character::name() const {
  const g_autofree char* text = isUtf8
                                    ? g_strdup_printf("%s (U+%04X)", kindOf(*this), static_cast<unsigned>(code))
                                    : g_strdup_printf("a byte that is not UTF-8 (0x%02X)", static_cast<unsigned>(code));
  return text;
}

Character firstCharacter(std::string_view text) {
  if (text.empty()) return {};
  const auto byte = static_cast<unsigned char>(text.front());
  if (byte < 0x80) return {.code = byte, .bytes = 1};
  const gunichar code = g_utf8_get_char_validated(text.data(), static_cast<gssize>(text.size()));
  if (g_unichar_validate(code) == FALSE) return {.code = byte, .bytes = 1, .isUtf8 = false};
  return {.code = code, .bytes = static_cast<std::size_t>(g_unichar_to_utf8(code, nullptr))};
}

std::optional<Character> findCharacter(std::string_view text, bool (*matches)(Character)) {
  while (!text.empty()) {
    const Character character = firstCharacter(text);
    if (matches(character)) return character;
    text.remove_prefix(character.bytes);
  }
  return std::nullopt;
}

std::optional<Character> findHiddenCharacter(std::string_view text) {
  return findCharacter(text, [](Character each) { return each.isHidden(); });
}

bool hasSeparateAccents(const std::string& text) {
  const g_autofree char* composed = g_utf8_normalize(validUtf8(text).c_str(), -1, G_NORMALIZE_NFC);
  return g_utf8_strlen(composed, -1) < g_utf8_strlen(validUtf8(text).c_str(), -1);
}

}  // namespace kh
