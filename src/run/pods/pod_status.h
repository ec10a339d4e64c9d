#pragma once

#include <optional>

#include "run/model/pod.h"

namespace kh::run {

/// How checker pods are marked, by upstream and by us.
namespace mark {
inline constexpr std::string_view kApp = "kuberhealthy-check";
inline constexpr std::string_view kStopped = "kuberhealthy.io/stopped";
inline constexpr std::string_view kUuidVariable = "KH_RUN_UUID";
inline constexpr std::string_view kDeadlineVariable = "KH_CHECK_RUN_DEADLINE";
}  // namespace mark

/// The labels and the annotation that tie a pod to its run. Each generation of resources has its own.
struct PodLabels {
  std::string_view selector;
  std::string_view nameLabel;
  std::string_view runLabel;
  std::string_view nameAnnotation;
};
inline constexpr PodLabels kV2PodLabels{"app=kuberhealthy-check", "kuberhealthy-check-name", "kuberhealthy-run-id",
                                        "comcast.github.io/check-name"};
inline constexpr PodLabels kV3PodLabels{"healthcheck,kh-run-uuid", "healthcheck", "kh-run-uuid",
                                        "kuberhealthyCheckName"};

/// The merge patch that has the kubelet end that very pod. Unlike a deletion, it leaves the log.
std::string stopPatch(const kube::Meta& pod);

/// The reasons and messages of the latest Warning Events in a list. Those that `obstacle` already has are left out.
std::vector<std::string> readWarnings(JsonView events, const std::string& obstacle);

/// Returns nothing for a pod that lacks the labels of a checker pod.
std::optional<Pod> readPod(JsonView object, const Pod* held, WallTime now, const PodLabels& podLabels = kV2PodLabels);

}  // namespace kh::run
