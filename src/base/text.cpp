#include "base/text.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace kh {
namespace {

constexpr std::string_view replacementCharacter = "\xEF\xBF\xBD";
constexpr std::string_view whiteSpace = " \t\n\v\f\r";
constexpr std::string_view lowerHex = "0123456789abcdef";
constexpr std::string_view upperHex = "0123456789ABCDEF";

unsigned char byteOf(char character) {
  return static_cast<unsigned char>(character);
}

bool isContinuation(char character) {
  return (byteOf(character) & 0xC0U) == 0x80U;
}

bool isAlphanumeric(char c) {
  return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/// Refuses overlong forms, surrogates and what lies past U+10FFFF.
bool mayFollow(unsigned char lead, unsigned char next) {
  switch (lead) {
    case 0xE0:
      return next >= 0xA0;
    case 0xED:
      return next < 0xA0;
    case 0xF0:
      return next >= 0x90;
    case 0xF4:
      return next < 0x90;
    default:
      return true;
  }
}

/// Of the first character of a text that is not empty; 0 if it is malformed.
std::size_t characterLength(std::string_view text) {
  const unsigned char lead = byteOf(text.front());
  if (lead < 0x80) return 1;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  std::size_t length = 2;
  if (lead >= 0xE0) ++length;
  if (lead >= 0xF0) ++length;
  const bool whole = text.size() >= length && std::ranges::all_of(text.substr(1, length - 1), isContinuation);
  return whole && mayFollow(lead, byteOf(text[1])) ? length : 0;
}

/// Moves one character, or the replacement for one bad byte, from the text to the output.
void moveCharacter(std::string& out, std::string_view& text) {
  const std::size_t length = characterLength(text);
  out += length == 0 ? replacementCharacter : text.substr(0, length);
  text.remove_prefix(std::max<std::size_t>(length, 1));
}

void appendHex(std::string& out, unsigned char byte, std::string_view digits) {
  out += digits[byte >> 4U];
  out += digits[byte & 0x0FU];
}

void appendJsonEscape(std::string& out, char character) {
  constexpr std::string_view named = "\"\\\n\r\t";
  constexpr std::string_view names = "\"\\nrt";
  out += '\\';
  if (const std::size_t index = named.find(character); index != std::string_view::npos) {
    out += names[index];
  } else {
    out += "u00";
    appendHex(out, byteOf(character), lowerHex);
  }
}

/// The byte for which the two digits at the start of the text stand.
std::optional<char> hexByte(std::string_view text) {
  if (text.size() < 2) return std::nullopt;
  unsigned char value = 0;
  const std::array digits = {text[0], text[1]};
  if (std::from_chars(digits.begin(), digits.end(), value, 16).ptr != digits.end()) return std::nullopt;
  return static_cast<char>(value);
}

const unsigned char* bytesOf(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

unsigned char* bufferOf(std::string& text) {
  return reinterpret_cast<unsigned char*>(text.data());
}

}  // namespace

std::string validUtf8(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  while (!text.empty()) moveCharacter(out, text);
  return out;
}

std::string_view cutUtf8(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  for (std::size_t back = 1; back <= std::min<std::size_t>(bytes, 3); ++back) {
    if (characterLength(text.substr(bytes - back)) > back) return text.substr(0, bytes - back);
  }
  return text.substr(0, bytes);
}

std::string_view trim(std::string_view text) {
  const std::size_t first = text.find_first_not_of(whiteSpace);
  if (first == std::string_view::npos) return text.substr(0, 0);
  return text.substr(first, text.find_last_not_of(whiteSpace) - first + 1);
}

bool isBlank(std::string_view text) {
  return trim(text).empty();
}

std::string lowerCase(std::string_view text) {
  std::string out(text);
  for (char& character : out) {
    if (character >= 'A' && character <= 'Z') character = static_cast<char>(character - 'A' + 'a');
  }
  return out;
}

std::vector<std::string> splitList(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    if (const std::string_view part = trim(text.substr(start, end - start)); !part.empty()) parts.emplace_back(part);
    start = end + 1;
  }
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string out;
  for (const std::string& part : parts) {
    if (&part != parts.data()) out += separator;
    out += part;
  }
  return out;
}

std::optional<std::int64_t> parseInteger(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  std::int64_t value = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (failure != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<bool> parseBoolean(std::string_view text) {
  const std::string word = lowerCase(text);
  if (word == "true" || word == "t" || word == "1" || word == "yes" || word == "y" || word == "on") return true;
  if (word == "false" || word == "f" || word == "0" || word == "no" || word == "n" || word == "off") return false;
  return std::nullopt;
}

void appendJsonString(std::string& out, std::string_view text) {
  const auto isPlain = [](char c) { return byteOf(c) >= 0x20 && byteOf(c) < 0x7F && c != '"' && c != '\\'; };
  out += '"';
  while (true) {
    const auto plain = static_cast<std::size_t>(std::ranges::find_if_not(text, isPlain) - text.begin());
    out += text.substr(0, plain);
    text.remove_prefix(plain);
    if (text.empty()) break;
    if (byteOf(text.front()) >= 0x80) {
      moveCharacter(out, text);
    } else {
      appendJsonEscape(out, text.front());
      text.remove_prefix(1);
    }
  }
  out += '"';
}

std::string printable(std::string_view text) {
  std::string line = validUtf8(text);
  for (std::size_t index = 0; index < line.size(); ++index) {
    const auto byte = static_cast<unsigned char>(line[index]);
    // U+0080 to U+009F are controls too.
    if (byte == 0xc2 && static_cast<unsigned char>(line[index + 1]) < 0xa0) line.replace(index, 2, " ");
    if (byte < 0x20 || byte == 0x7f) line[index] = ' ';
  }
  return line;
}

std::string quote(std::string_view text) {
  // A Kubernetes name, at most 253 bytes, is always shown whole.
  constexpr std::size_t longest = 256;
  std::string out;
  appendJsonString(out, cutUtf8(text, longest));
  if (text.size() > longest) out += "...";
  return out;
}

std::string percentEncode(std::string_view text) {
  std::string out;
  for (const char c : text) {
    if (isAlphanumeric(c) || c == '-' || c == '.' || c == '_' || c == '~') {
      out += c;
    } else {
      out += '%';
      appendHex(out, byteOf(c), upperHex);
    }
  }
  return out;
}

std::string percentDecode(std::string_view text) {
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (const auto escaped = text[i] == '%' ? hexByte(text.substr(i + 1)) : std::nullopt) {
      out += *escaped;
      i += 2;
    } else {
      out += text[i];
    }
  }
  return out;
}

std::string base64Encode(std::string_view bytes) {
  // OpenSSL ends its output with a null.
  std::string out((bytes.size() + 2) / 3 * 4 + 1, '\0');
  out.resize(EVP_EncodeBlock(bufferOf(out), bytesOf(bytes), static_cast<int>(bytes.size())));
  return out;
}

std::optional<std::string> base64Decode(std::string_view text) {
  std::string digits(text);
  std::erase_if(digits, [](char c) { return whiteSpace.find(c) != std::string_view::npos; });
  if (digits.empty()) return digits;
  // OpenSSL would take padding anywhere, and counts it as data.
  const std::string_view data = std::string_view(digits).substr(0, digits.find_last_not_of('=') + 1);
  const std::size_t padding = digits.size() - data.size();
  const auto isDigit = [](char c) { return isAlphanumeric(c) || c == '+' || c == '/'; };
  if (digits.size() % 4 != 0 || padding > 2 || !std::ranges::all_of(data, isDigit)) return std::nullopt;
  std::string out(digits.size() / 4 * 3, '\0');
  if (EVP_DecodeBlock(bufferOf(out), bytesOf(digits), static_cast<int>(digits.size())) < 0) return std::nullopt;
  out.resize(out.size() - padding);
  return out;
}

std::string shortHash(std::string_view text) {
  constexpr std::size_t keptBytes = 8;
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(bytesOf(text), text.size(), digest.data());
  std::string out;
  for (std::size_t i = 0; i < keptBytes; ++i) appendHex(out, digest[i], lowerHex);
  return out;
}

}  // namespace kh
