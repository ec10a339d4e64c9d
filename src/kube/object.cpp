#include "kube/object.h"

namespace kh::kube {
namespace {

/// The index of the bracket that closes the list whose items begin at `place`, or the size of the text.
std::size_t endOfList(std::string_view text, std::size_t place) {
  bool inString = false;
  for (int depth = 1; place < text.size(); ++place) {
    const char character = text[place];
    if (character == '\\') ++place;
    if (character == '"') inString = !inString;
    if (!inString && character == '[') ++depth;
    if (!inString && character == ']' && --depth == 0) return place;
  }
  return text.size();
}

}  // namespace

JsonDocument parseObject(std::string_view text) {
  // This cannot match inside a string, where its quotes would be escaped.
  constexpr std::string_view kOpening = R"("managedFields":[)";
  const std::size_t found = text.find(kOpening);
  if (found == std::string_view::npos) return JsonDocument(text);
  const std::size_t firstItem = found + kOpening.size();
  return JsonDocument(std::string(text.substr(0, firstItem)).append(text.substr(endOfList(text, firstItem))));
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
  // The message about a probe or a hook quotes what that printed, which is as private as a log.
  if (reason == "Unhealthy" || reason == "ProbeWarning" || reason.find("Hook") != std::string::npos) return reason;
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
