#include <glib.h>

#include <algorithm>
#include <utility>

#include "base/format/text.h"
#include "base/format/unicode.h"
#include "base/format/yaml.h"

namespace kh::yaml {
namespace {

constexpr std::size_t kMostStrays = 20;

/// Curly quotes, long dashes, bullets and full-width colons, which word processors put in place of YAML's own marks.
bool isTypographicMark(gunichar code) {
  return std::u32string_view(U"‘’‚“”„‐‑‒–—−•：，").find(code) != std::u32string_view::npos;
}

/// Leaves the spaces and punctuation, as the cause of an error is among them and a secret is not.
std::string withoutWords(std::string_view text) {
  const std::string valid = validUtf8(cutUtf8(text, 4096));
  std::string masked;
  for (const char* next = valid.c_str(); *next != '\0'; next = g_utf8_next_char(next)) {
    const gunichar code = g_utf8_get_char(next);
    const bool isYamlMark = std::string_view(":,\"'`[]{}#").find(*next) != std::string_view::npos;
    if (isYamlMark || isTypographicMark(code) || g_unichar_isgraph(code) == FALSE || g_unichar_isspace(code) != FALSE) {
      masked.append(next, g_utf8_next_char(next) - next);
    } else if (!masked.ends_with("...")) {
      masked += "...";
    }
  }
  return masked;
}

/// The line's indentation and key, and the rest without its words.
std::string quoteLine(std::string_view line) {
  std::string text(line);
  // Nulls are the other half of UTF-16's characters.
  std::erase(text, '\0');
  text = validUtf8(text);
  g_autoptr(GRegex) key = g_regex_new(R"(^[^\pL\pN]*[\w./-]+(?=[:：](?![!-~])))", {}, {}, nullptr);
  g_autoptr(GMatchInfo) match = nullptr;
  int keyEnd = 0;
  if (g_regex_match(key, text.c_str(), {}, &match) != FALSE) g_match_info_fetch_pos(match, 0, nullptr, &keyEnd);
  return quote(text.substr(0, keyEnd) + withoutWords(text.substr(keyEnd)));
}

/// Whether a typographic mark stands where YAML's own would: at the start, or as the colon after an ASCII word.
bool hasMarkOfPasting(const std::string& text) {
  return isTypographicMark(g_utf8_get_char(text.c_str())) ||
         (text.find("：") != std::string::npos && g_regex_match_simple("[A-Za-z0-9]：", text.c_str(), {}, {}) != FALSE);
}

void collectStrays(const Node& node, Strays& strays) {
  if (strays.inValues.size() < kMostStrays && !node.quoted &&
      (hasInvisible(node.text) || hasMarkOfPasting(node.text))) {
    strays.inValues.push_back({node.line, "the value " + quote(withoutWords(node.text)) +
                                              " has an invisible or typographic character, which is part of its text; "
                                              "retype it, or put straight quotes around the value"});
  }
  for (const NodePtr& item : node.items) collectStrays(*item, strays);
  for (const Entry& entry : node.entries) {
    if (strays.inKeys.size() < kMostStrays && !entry.quotedKey && hasInvisible(entry.key)) {
      strays.inKeys.push_back(
          {entry.line, "the key in " + quoteLine(entry.key + ':') + " has an invisible character; use plain spaces"});
    } else if (strays.inValues.size() < kMostStrays && !entry.quotedKey && hasMarkOfPasting(entry.key)) {
      strays.inValues.push_back(
          {entry.line, "the key in " + quoteLine(entry.key + ':') + " has a typographic character; retype it"});
    }
    collectStrays(*entry.value, strays);
  }
}

}  // namespace

std::string Mistake::str() const {
  return line > 0 ? "line " + std::to_string(line) + ": " + message : message;
}

Mistake withQuotedLine(Mistake mistake, std::string_view text) {
  std::string_view previous;
  std::string_view line;
  for (int number = 0; number < mistake.line; ++number) {
    previous = std::exchange(line, text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  if (!line.empty()) mistake.message += ", in " + quoteLine(line);
  // yaml-cpp notices a key that it has read as text only at the next key.
  const auto isSuspect = [](unsigned char byte) { return byte == '\t' || byte > 0x7F; };
  if (std::ranges::any_of(previous, isSuspect)) mistake.message += ", after " + quoteLine(previous);
  return mistake;
}

Strays findStrays(const std::vector<NodePtr>& documents) {
  Strays strays;
  for (const NodePtr& document : documents) collectStrays(*document, strays);
  return strays;
}

}  // namespace kh::yaml
