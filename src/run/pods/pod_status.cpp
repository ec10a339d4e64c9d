#include "run/pods/pod_status.h"

#include <algorithm>

namespace kh::run {
namespace {

constexpr std::size_t kLongestMessage = 2048;

PodPhase readPhase(const std::string& phase) {
  if (phase == "Succeeded") return PodPhase::Succeeded;
  if (phase == "Failed") return PodPhase::Failed;
  return phase == "Running" ? PodPhase::Running : PodPhase::Pending;
}

/// The containers of the user's podSpec are those that were given the run's variables; injected ones were not.
std::vector<JsonView> ownContainers(JsonView spec) {
  std::vector<JsonView> containers = spec["containers"].items();
  const auto isInjected = [](JsonView container) {
    return !kube::findBy(container["env"], "name", mark::kUuidVariable);
  };
  if (!std::ranges::all_of(containers, isInjected)) std::erase_if(containers, isInjected);
  return containers;
}

void readObstacle(JsonView status, Pod& pod) {
  const JsonView scheduled = kube::findBy(status["conditions"], "type", "PodScheduled");
  if (scheduled["status"].text() == "False") pod.obstacle = kube::describeReason(scheduled, kLongestMessage);
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const JsonView container : status[list].items()) {
      const JsonView waiting = container["state"]["waiting"];
      const std::string& reason = waiting["reason"].text();
      if (reason == "ErrImagePull" || reason == "ImagePullBackOff" || reason == "InvalidImageName" ||
          reason == "ErrImageNeverPull") {
        pod.cannotPullImage = true;
        pod.obstacle = reason == "ErrImagePull" ? cutUtf8(waiting["message"].text(), kLongestMessage)
                                                : kube::describeReason(waiting, kLongestMessage);
        return;
      }
      if (waiting && pod.obstacle.empty()) {
        pod.obstacle =
            "container " + container["name"].text() + " is waiting: " + kube::describeReason(waiting, kLongestMessage);
      }
    }
  }
}

void noteExit(JsonView container, Termination& termination) {
  const JsonView exit = container["state"]["terminated"];
  termination.finishedAt = std::max(termination.finishedAt, exit["finishedAt"].time().value_or(WallTime()));
  // The first failure explains the run; without one, the first container does.
  const bool failed = exit["exitCode"].integer() != 0;
  if (!exit || !termination.succeeded || (!failed && !termination.summary.empty())) return;
  const std::string& reason = exit["reason"].text();
  termination.succeeded = !failed;
  termination.summary = "container " + container["name"].text() + " ended with exit code " +
                        std::to_string(exit["exitCode"].integer()) + (reason.empty() ? "" : " (" + reason + ")");
  termination.message = trim(exit["message"].text());
}

std::optional<Termination> readTermination(JsonView status, const std::vector<JsonView>& containers, const Pod& pod) {
  Termination termination{.succeeded = true};
  bool allExited = !containers.empty();
  for (const JsonView container : containers) {
    const JsonView own = kube::findBy(status["containerStatuses"], "name", container["name"].text());
    allExited = allExited && own["state"]["terminated"];
    noteExit(own, termination);
  }
  if (!allExited && !pod.finished()) return std::nullopt;
  if (!allExited && pod.phase == PodPhase::Failed) {
    for (const JsonView container : status["initContainerStatuses"].items()) noteExit(container, termination);
    if (termination.succeeded) termination = {.summary = "the pod failed", .finishedAt = termination.finishedAt};
  }
  if (termination.message.empty()) termination.message = kube::describeReason(status, kLongestMessage);
  if (termination.finishedAt == WallTime()) {
    termination.finishedAt = kube::findBy(status["conditions"], "type", "Ready")["lastTransitionTime"].time().value_or(
        status["startTime"].time().value_or(pod.meta.created));
  }
  return termination;
}

bool isDisrupted(JsonView status) {
  // A kubelet gives the pod a reason only where it ends the pod itself. Only this one is the pod's own doing.
  const std::string& reason = status["reason"].text();
  const auto wasLost = [](JsonView container) {
    const std::string& why = container["state"]["terminated"]["reason"].text();
    return why == "ContainerStatusUnknown" || why == "Unknown";
  };
  if (reason == "DeadlineExceeded") return false;
  return (!reason.empty() && status["phase"].text() == "Failed") ||
         kube::findBy(status["conditions"], "type", "DisruptionTarget")["status"].text() == "True" ||
         std::ranges::any_of(status["containerStatuses"].items(), wasLost);
}

std::string readOwnerUid(JsonView metadata) {
  for (const JsonView owner : metadata["ownerReferences"].items()) {
    const std::string& kind = owner["kind"].text();
    if (kind.starts_with("Kuberhealthy") || kind == "HealthCheck") return owner["uid"].text();
  }
  return {};
}

std::optional<WallTime> readDeadline(const std::vector<JsonView>& containers) {
  if (containers.empty()) return std::nullopt;
  const JsonView variable = kube::findBy(containers.front()["env"], "name", mark::kDeadlineVariable);
  return storedTime<std::chrono::seconds>(parseInteger(variable["value"].text()).value_or(0));
}

std::vector<std::string> readAddresses(JsonView status) {
  std::vector<std::string> addresses;
  for (const JsonView address : status["podIPs"].items()) addresses.push_back(address["ip"].text());
  if (addresses.empty() && status["podIP"]) addresses.push_back(status["podIP"].text());
  return addresses;
}

}  // namespace

std::optional<Pod> readPod(JsonView object, const Pod* held, WallTime now, const PodLabels& podLabels) {
  const JsonView metadata = object["metadata"];
  const JsonView labels = metadata["labels"];
  const JsonView status = object["status"];
  const JsonView fullName = metadata["annotations"][podLabels.nameAnnotation];
  Pod pod{.meta = kube::readMeta(object),
          .checkName = fullName ? fullName.text() : labels[podLabels.nameLabel].text(),
          .ownerUid = readOwnerUid(metadata),
          .uuid = labels[podLabels.runLabel].text(),
          .node = object["spec"]["nodeName"].text(),
          .phase = readPhase(status["phase"].text())};
  const bool marked =
      podLabels.selector == kV2PodLabels.selector ? labels["app"].text() == mark::kApp : !pod.uuid.empty();
  if (!marked || !labels[podLabels.nameLabel] || pod.checkName.empty()) return std::nullopt;

  const std::vector<JsonView> containers = ownContainers(object["spec"]);
  pod.deadline = readDeadline(containers);
  pod.disrupted = isDisrupted(status);
  pod.termination = readTermination(status, containers, pod);
  if (pod.termination) {
    const bool known = held != nullptr && held->meta.uid == pod.meta.uid && held->termination;
    pod.termination->seenAt = known ? held->termination->seenAt : now;
  } else {
    readObstacle(status, pod);
  }
  if (!pod.finished()) pod.addresses = readAddresses(status);
  return pod;
}

}  // namespace kh::run
