#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kube/object.h"

namespace kh::run {

/// How checker pods are marked, by upstream and by us.
namespace mark {
inline constexpr std::string_view kApp = "kuberhealthy-check";
inline constexpr std::string_view kUuidVariable = "KH_RUN_UUID";
inline constexpr std::string_view kDeadlineVariable = "KH_CHECK_RUN_DEADLINE";
}  // namespace mark

/// The labels and the annotation that tie a pod to its run. Each generation of resources has its own.
struct Marks {
  std::string_view selector;
  std::string_view nameLabel;
  std::string_view runLabel;
  std::string_view nameAnnotation;
};
inline constexpr Marks kV2Marks{"app=kuberhealthy-check", "kuberhealthy-check-name", "kuberhealthy-run-id",
                                "comcast.github.io/check-name"};
inline constexpr Marks kV3Marks{"healthcheck,kh-run-uuid", "healthcheck", "kh-run-uuid", "kuberhealthyCheckName"};

enum class PodPhase : std::uint8_t { Pending, Running, Succeeded, Failed };

/// How the check's own containers ended. An injected sidecar may keep the pod running after that.
struct Ending {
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
  std::string workload;
  /// That workload's UID. Empty for a pod that v2 made.
  std::string ownerUid;
  std::string uuid;
  std::string node;
  /// Only while it is live: another pod may have them afterwards.
  std::vector<std::string> addresses;
  std::optional<WallTime> deadline;
  PodPhase phase = PodPhase::Pending;
  /// Ended by the cluster and not by the check: evicted, preempted, rejected by its node, or lost with it.
  bool disrupted = false;
  bool cannotPullImage = false;
  /// Why it has not started, as far as its status tells.
  std::string obstacle;
  std::optional<Ending> ending;

  [[nodiscard]] kube::Key workloadKey() const { return {.ns = meta.key.ns, .name = workload}; }
  [[nodiscard]] bool finished() const { return phase == PodPhase::Succeeded || phase == PodPhase::Failed; }
  /// It takes up room on a node, and nobody has asked it to go.
  [[nodiscard]] bool live() const { return !finished() && !meta.deleting; }
};

/// Nothing for a pod that lacks those marks.
std::optional<Pod> readPod(JsonView object, const Pod* held, WallTime now, const Marks& marks = kV2Marks);

}  // namespace kh::run
