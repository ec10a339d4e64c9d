#include <algorithm>
#include <array>

#include "base/format/json.h"
#include "base/format/yaml.h"

namespace kh::yaml {
namespace {

std::string scalarToJson(const Node& node) {
  constexpr std::array<std::string_view, 8> kTrue = {"true", "True", "TRUE", "yes", "Yes", "YES", "on", "On"};
  constexpr std::array<std::string_view, 8> kFalse = {"false", "False", "FALSE", "no", "No", "NO", "off", "Off"};
  if (!node.quoted) {
    if (std::ranges::count(kTrue, node.text) > 0) return "true";
    if (std::ranges::count(kFalse, node.text) > 0) return "false";
    if (const auto number = parseInteger(node.text)) return std::to_string(*number);
    const bool numeric = node.text.find_first_not_of("0123456789.-+eE") == std::string::npos;
    if (numeric && JsonDocument(node.text).root()) return node.text;
  }
  return jsonText(node.text);
}

}  // namespace

std::string toJson(const Node& node) {
  if (node.kind == Node::Kind::Null) return "null";
  if (node.kind == Node::Kind::Scalar) return scalarToJson(node);
  if (node.kind == Node::Kind::List) {
    std::vector<std::string> items;
    items.reserve(node.items.size());
    for (const NodePtr& item : node.items) items.push_back(toJson(*item));
    return jsonList(items);
  }
  // Of a repeated key, a reader of JSON also takes the last.
  JsonObject object;
  for (const Entry& entry : node.entries) object.raw(entry.key, toJson(*entry.value));
  return object.str();
}

}  // namespace kh::yaml
