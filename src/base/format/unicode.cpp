#include "base/format/unicode.h"

#include <glib.h>

#include "base/format/text.h"

namespace kh {
namespace {

bool isInvisible(gunichar code) {
  // Emoji and some scripts are spelt with the two joiners.
  if (code < 0x80 || code == U'\u200C' || code == U'\u200D') return false;
  const bool isFormatting = code <= 0xFFFF && g_unichar_type(code) == G_UNICODE_FORMAT;
  return isFormatting || g_unichar_isspace(code) != FALSE || g_unichar_iscntrl(code) != FALSE;
}

}  // namespace

bool hasInvisible(std::string_view text) {
  return escapeInvisible(text) != validUtf8(text);
}

std::string escapeInvisible(std::string_view text) {
  const std::string valid = validUtf8(text);
  std::string escaped;
  for (const char* next = valid.data(); next != std::to_address(valid.end()); next = g_utf8_next_char(next)) {
    if (const gunichar code = g_utf8_get_char(next); isInvisible(code)) {
      const g_autofree char* escape = g_strdup_printf("\\u%04x", code);
      escaped += escape;
    } else {
      escaped.append(next, g_utf8_next_char(next) - next);
    }
  }
  return escaped;
}

}  // namespace kh
