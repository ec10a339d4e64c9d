// The types of scalars, by the rules of YAML 1.1 as kubectl's parser, go-yaml, applies them.

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>

#include "base/format/json.h"
#include "base/format/yaml.h"

namespace kh::yaml {
namespace {

constexpr std::array<std::string_view, 11> kTrue = {"true", "True", "TRUE", "yes", "Yes", "YES",
                                                    "y",    "Y",    "on",   "On",  "ON"};
constexpr std::array<std::string_view, 11> kFalse = {"false", "False", "FALSE", "no",  "No", "NO",
                                                     "n",     "N",     "off",   "Off", "OFF"};

/// Decimal, `0x10`, `0b11`, `0o17` or, also octal, `0400`.
std::optional<std::string> integerToJson(std::string_view text) {
  const bool isNegative = text.starts_with('-');
  if (isNegative || text.starts_with('+')) text.remove_prefix(1);
  const std::map<std::string, int> bases = {{"0x", 16}, {"0o", 8}, {"0b", 2}};
  int base = text.starts_with('0') ? 8 : 10;
  if (const auto prefix = bases.find(lowerCase(text.substr(0, 2))); prefix != bases.end()) {
    base = prefix->second;
    text.remove_prefix(2);
  }
  std::uint64_t value = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (failure != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return (isNegative && value != 0 ? "-" : "") + std::to_string(value);
}

std::optional<std::string> floatToJson(const std::string& text) {
  if (text.find_first_not_of("0123456789.-+eE") != std::string::npos) return std::nullopt;
  const std::optional<double> value = parseNumber(text);
  if (!value || !std::isfinite(*value)) return std::nullopt;
  // The API server takes 1000000 for an integer field, and refuses 1e+06.
  const bool isWhole = std::trunc(*value) == *value && std::abs(*value) < 9e18;
  return isWhole ? std::to_string(static_cast<std::int64_t>(*value)) : formatNumber(*value);
}

std::optional<std::string> numberToJson(std::string text) {
  if (text.starts_with('_') || text.starts_with("._")) return std::nullopt;
  std::erase(text, '_');
  const std::optional<std::string> integer = integerToJson(text);
  return integer ? integer : floatToJson(text);
}

}  // namespace

std::optional<std::string> asBooleanOrNumber(const Node& node) {
  if (node.quoted) return std::nullopt;
  if (std::ranges::count(kTrue, node.text) > 0) return "true";
  if (std::ranges::count(kFalse, node.text) > 0) return "false";
  return numberToJson(node.text);
}

std::string toJson(const Node& node) {
  if (node.kind == Node::Kind::Null) return "null";
  if (node.kind == Node::Kind::Scalar) return asBooleanOrNumber(node).value_or(jsonText(node.text));
  if (node.kind == Node::Kind::List) {
    std::vector<std::string> items;
    items.reserve(node.items.size());
    for (const NodePtr& item : node.items) items.push_back(toJson(*item));
    return jsonList(items);
  }
  // The API server would merge the values of a repeated key, where kubectl sends only the last.
  std::map<std::string_view, const Entry*> lastOf;
  for (const Entry& entry : node.entries) lastOf[entry.key] = &entry;
  JsonObject object;
  for (const Entry& entry : node.entries) {
    if (lastOf[entry.key] == &entry) object.raw(entry.key, toJson(*entry.value));
  }
  return object.str();
}

}  // namespace kh::yaml
