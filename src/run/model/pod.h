#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kube/object.h"

namespace kh::run {

enum class PodPhase : std::uint8_t { Pending, Running, Succeeded, Failed };

/// How the check's own containers ended. An injected sidecar may keep the pod running after that.
struct Termination {
  bool succeeded = false;
  /// Container, exit code and reason.
  std::string summary;
  /// The termination message.
  std::string message;
  /// By the node's clock.
  WallTime finishedAt;
  /// When this replica learnt of it.
  WallTime seenAt;
};

/// The little that we keep of a checker pod.
struct Pod {
  kube::Meta meta;
  /// The name of its check or job, which is in the pod's namespace.
  std::string checkName;
  /// That check's UID. Empty for a pod that v2 made.
  std::string ownerUid;
  std::string uuid;
  std::string node;
  /// Empty once the pod has finished, as another pod may get its addresses.
  std::vector<std::string> addresses;
  /// Its addresses are its node's, so they do not show that a report came from this pod.
  bool hostNetwork = false;
  std::optional<WallTime> deadline;
  PodPhase phase = PodPhase::Pending;
  /// Ended by the cluster and not by the check: evicted, preempted, rejected by its node, or lost with it.
  bool disrupted = false;
  bool cannotPullImage = false;
  /// A container has started.
  bool hasLog = false;
  /// We have told its kubelet to end it, and it stays for its log.
  bool stopped = false;
  /// The names of all containers, if there are several. A failed container comes first, and then the check's own.
  std::vector<std::string> containers;
  /// Why it has not started, as far as its status tells.
  std::string obstacle;
  std::optional<Termination> termination;

  [[nodiscard]] kube::Key checkKey() const { return {.ns = meta.key.ns, .name = checkName}; }
  [[nodiscard]] bool finished() const { return phase == PodPhase::Succeeded || phase == PodPhase::Failed; }
  /// Whether the pod takes up room on a node, and nobody has asked it to stop.
  [[nodiscard]] bool live() const { return !finished() && !meta.deleting && !stopped; }
};

}  // namespace kh::run
