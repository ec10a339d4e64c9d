#include "kube/object.h"

namespace kh::kube {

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
