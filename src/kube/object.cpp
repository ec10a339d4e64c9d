#include "kube/object.h"

#include <algorithm>

namespace kh::kube {

JsonDocument parseObject(std::string_view text) {
  // This cannot match inside a string, where its quotes would be escaped.
  constexpr std::string_view kField = R"("managedFields":[)";
  const std::size_t field = text.find(kField);
  if (field == std::string_view::npos) return JsonDocument(text);
  const std::size_t first = field + kField.size();
  bool inString = false;
  std::size_t end = first;
  for (int depth = 1; end < text.size(); ++end) {
    const char character = text[end];
    if (character == '\\') ++end;
    if (character == '"') inString = !inString;
    if (!inString && character == '[') ++depth;
    if (!inString && character == ']' && --depth == 0) break;
  }
  return JsonDocument(std::string(text.substr(0, first)).append(text.substr(std::min(end, text.size()))));
}

Version readVersion(JsonView object) {
  return static_cast<Version>(parseInteger(object["metadata"]["resourceVersion"].text()).value_or(0));
}

Key readKey(JsonView object) {
  const JsonView metadata = object["metadata"];
  return {.ns = metadata["namespace"].text(), .name = metadata["name"].text()};
}

Meta readMeta(JsonView object) {
  const JsonView metadata = object["metadata"];
  return {.key = readKey(object),
          .uid = metadata["uid"].text(),
          .version = readVersion(object),
          .created = metadata["creationTimestamp"].time().value_or(WallTime()),
          .deleting = static_cast<bool>(metadata["deletionTimestamp"])};
}

JsonView findBy(JsonView list, std::string_view field, std::string_view value) {
  for (const JsonView item : list.items()) {
    if (item[field].text() == value) return item;
  }
  return {};
}

std::string describeReason(JsonView holder, std::size_t longestMessage) {
  const std::string& reason = holder["reason"].text();
  const std::string message(cutUtf8(trim(holder["message"].text()), longestMessage));
  return reason + (reason.empty() || message.empty() ? "" : ": ") + message;
}

JsonObject precondition(Version version) {
  return JsonObject().text("resourceVersion", std::to_string(version));
}

std::string Resource::collection(std::string_view ns) const {
  const std::string scope = ns.empty() ? "/" : "/namespaces/" + percentEncode(ns) + "/";
  return std::string(root) + scope + std::string(plural);
}

std::string Resource::path(const Key& key) const {
  return collection(key.ns) + "/" + percentEncode(key.name);
}

std::string Selection::target(const std::string& parameters) const {
  std::string text = resource.collection(ns) + "?" + parameters;
  if (!labelSelector.empty()) text += "&labelSelector=" + percentEncode(labelSelector);
  if (!fieldSelector.empty()) text += "&fieldSelector=" + percentEncode(fieldSelector);
  return text;
}

}  // namespace kh::kube
