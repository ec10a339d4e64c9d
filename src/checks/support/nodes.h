#pragma once

#include <set>
#include <string>

#include "checks/support/context.h"
#include "checks/support/tolerations.h"

namespace kh::checks {

/// The nodes that a check's DaemonSet is to run on, by NODE_SELECTOR, TOLERATIONS and ALLOWED_TAINTS.
class Nodes {
 public:
  Nodes(Context& context, bool linuxOnly);

  /// The nodes that must run the pod. Nodes that turn out to be joining, leaving or gone are left out.
  const std::set<std::string>& expected();
  /// Stops expecting a node that has been blamed already.
  void forget(const std::string& node) { expected_.erase(node); }
  /// Adds to a pod's spec what puts it on those nodes.
  void place(JsonObject& podSpec) const;

 private:
  void forEach(const std::function<void(JsonView)>& visit);
  void choose(JsonView node, const std::vector<Toleration>& leftOut, bool toleratesAll);
  [[nodiscard]] bool tolerates(JsonView taint) const;

  Context& context_;
  StringMap selector_;
  std::set<Toleration> tolerations_;
  /// Nodes that are left out by a taint that a DaemonSet tolerates unasked, as a cordon's.
  std::vector<JsonObject> exclusions_;
  /// The labels of the cluster's virtual nodes. GKE Autopilot has none, and refuses affinity on their keys.
  StringMap virtualLabels_;
  std::set<std::string> expected_;
  MonoTime nextList_;
};

/// A pod spec's `affinity`, which needs the node to meet all of these.
JsonObject requireNode(const std::vector<JsonObject>& fields, const std::vector<JsonObject>& labels = {});
JsonObject requirement(std::string_view key, std::string_view operation, const std::string& value);

}  // namespace kh::checks
