#include "base/format/yaml_source.h"

#include <glib.h>

#include <algorithm>

#include "base/format/characters.h"
#include "base/format/yaml_layout.h"

namespace kh::yaml {
namespace {

using Kind = Blemish::Kind;

constexpr std::ptrdiff_t mostBlemishesOfAKind = 20;

/// Not g_convert, which needs modules of the C library that an image may lack.
template <typename Unit>
std::string decode(std::string_view bytes, char* (*toUtf8)(const Unit*, glong, glong*, glong*, GError**),
                   Source& source) {
  std::string ordered(bytes);
  if (bytes.starts_with('\xFE') == (G_BYTE_ORDER == G_LITTLE_ENDIAN)) {
    for (std::size_t at = 0; at + sizeof(Unit) <= ordered.size(); at += sizeof(Unit))
      std::reverse(&ordered[at], &ordered[at + sizeof(Unit)]);
  }
  std::vector<Unit> units(ordered.size() / sizeof(Unit));
  std::copy_n(ordered.begin(), units.size() * sizeof(Unit), reinterpret_cast<char*>(units.data()));
  glong read = 0;
  const g_autofree char* text = toUtf8(units.data(), std::ssize(units), &read, nullptr, nullptr);
  if (text != nullptr && read * sizeof(Unit) == bytes.size()) return text;
  const auto linesBefore = static_cast<int>(std::count(units.begin(), units.begin() + read, '\n'));
  source.note(Kind::Fatal, linesBefore + 1, "broken UTF-16; save the file as UTF-8");
  return "";
}

bool isControl(char32_t code) {
  return code < 0x20 && code != '\t' && code != '\n';
}

/// Or takes for the end of a line.
bool kubectlRefuses(Character character) {
  const char32_t code = character.code;
  return character.isUtf8 && ((code >= 0x7F && code < 0xA0) || code == U'\u2028' || code == U'\u2029');
}

void copyLines(std::string_view rest, Source& source) {
  if (rest.starts_with("\uFEFF")) rest.remove_prefix(3);
  source.text.reserve(rest.size());
  int line = 1;
  bool inSeparator = rest.starts_with("---");
  while (!rest.empty()) {
    // The second is what comes of converting a file for Windows twice.
    if (rest.starts_with("\r\n") || rest.starts_with("\r\r\n")) rest.remove_prefix(rest.find('\n'));
    const Character character = firstCharacter(rest);
    const std::string_view bytes = rest.substr(0, character.bytes);
    rest.remove_prefix(character.bytes);
    if (bytes == "\r" || bytes == "\n") {
      // kubectl cuts a file into documents at line feeds alone, and drops those that it overlooks.
      if (bytes == "\r" && (inSeparator || rest.starts_with("---")))
        source.note(Kind::Forgiven, line, character.name() + " beside ---; save the file with LF or CRLF line ends");
      inSeparator = rest.starts_with("---");
      source.text += '\n';
      ++line;
      continue;
    }
    if (isControl(character.code)) source.note(Kind::Fatal, line, character.name() + "; remove it");
    if (kubectlRefuses(character)) source.note(Kind::Forgiven, line, character.name() + "; remove it");
    source.text += bytes;
  }
}

}  // namespace

void Source::note(Blemish::Kind kind, int line, std::string message) {
  const bool isRepeat = !blemishes.empty() && blemishes.back().kind == kind && blemishes.back().line == line;
  if (!isRepeat && std::ranges::count(blemishes, kind, &Blemish::kind) < mostBlemishesOfAKind)
    blemishes.push_back({kind, line, std::move(message)});
}

std::vector<Blemish> Source::only(Blemish::Kind kind) const {
  std::vector<Blemish> chosen = blemishes;
  std::erase_if(chosen, [kind](const Blemish& blemish) { return blemish.kind != kind; });
  return chosen;
}

Source tidy(std::string_view bytes) {
  Source source;
  if (bytes.starts_with(std::string_view("\xFF\xFE\0\0", 4))) {
    source.note(Kind::Forgiven, 1, "UTF-32; save the file as UTF-8");
    copyLines(decode(bytes, g_ucs4_to_utf8, source), source);
  } else if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    copyLines(decode(bytes, g_utf16_to_utf8, source), source);
  } else {
    copyLines(bytes, source);
  }
  tidyLayout(source);
  std::ranges::stable_sort(source.blemishes, {}, &Blemish::line);
  return source;
}

}  // namespace kh::yaml
