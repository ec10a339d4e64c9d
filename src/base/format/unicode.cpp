#include "base/format/unicode.h"

#include <glib.h>

#include "base/format/text.h"

namespace kh {

bool isInvisible(std::uint32_t code) {
  return code != ' ' && (g_unichar_isgraph(code) == FALSE || g_unichar_isspace(code) != FALSE);
}

bool hasInvisible(std::string_view text) {
  const std::string valid = validUtf8(text);
  for (const char* next = valid.c_str(); *next != '\0'; next = g_utf8_next_char(next)) {
    const gunichar code = g_utf8_get_char(next);
    // Emoji and some scripts are spelt with the two joiners, and with characters that GLib may not know yet.
    const bool isSpelling = code == U'\u200C' || code == U'\u200D' || code > 0xFFFF;
    if (code > 0x7F && !isSpelling && isInvisible(code)) return true;
  }
  return false;
}

}  // namespace kh
