#include "base/format/yaml_source.h"

#include <algorithm>

#include "base/format/characters.h"
#include "base/format/yaml_layout.h"

namespace kh::yaml {
namespace {

using Kind = Blemish::Kind;

constexpr std::ptrdiff_t mostBlemishesOfAKind = 20;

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

bool isUtf16(std::string_view bytes) {
  return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
}

Source tidy(std::string_view bytes) {
  if (isUtf16(bytes)) return {.text = std::string(bytes)};
  Source source;
  copyLines(bytes, source);
  tidyLayout(source);
  std::ranges::stable_sort(source.blemishes, {}, &Blemish::line);
  return source;
}

}  // namespace kh::yaml
