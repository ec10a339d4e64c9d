#pragma once

#include <compare>
#include <cstdint>
#include <string>

#include "base/format/json.h"
#include "base/format/time.h"

namespace kh::kube {

struct Key {
  std::string ns;
  std::string name;

  auto operator<=>(const Key&) const = default;
  [[nodiscard]] std::string str() const { return ns + "/" + name; }
};

/// A resourceVersion. Within one resource, a later write has a greater version. 0 is "not stored".
using Version = std::uint64_t;

struct Meta {
  Key key;
  std::string uid;
  Version version = 0;
  WallTime created;
  bool deleting = false;
};

/// Parses an object, or a watch event that holds one. Its managedFields read as empty: nothing uses them, and they are
/// half of the text.
JsonDocument parseObject(std::string_view text);

Version readVersion(JsonView object);
Key readKey(JsonView object);
Meta readMeta(JsonView object);
/// The item of a list, such as conditions or variables, whose field has that value.
JsonView findBy(JsonView list, std::string_view field, std::string_view value);
/// The `reason` and `message` of a condition, a status or a container's state, with the message cut to that size.
std::string describeReason(JsonView holder, std::size_t longestMessage);
/// The `metadata` of a merge patch that holds only while the object is at that version.
JsonObject precondition(Version version);

struct Resource {
  /// `/api/v1` or `/apis/<group>/<version>`
  std::string_view root;
  std::string_view plural;

  /// The path of the collection. An empty `ns` means all namespaces.
  [[nodiscard]] std::string collection(std::string_view ns) const;
  [[nodiscard]] std::string path(const Key& key) const;
};

inline constexpr Resource kPods{.root = "/api/v1", .plural = "pods"};
inline constexpr Resource kEvents{.root = "/api/v1", .plural = "events"};

/// The objects that a list or a watch is about.
struct Selection {
  Resource resource;
  std::string ns;
  std::string labelSelector;
  std::string fieldSelector;

  /// The collection's path with the selectors, followed by `parameters`.
  [[nodiscard]] std::string target(const std::string& parameters) const;
};

}  // namespace kh::kube
