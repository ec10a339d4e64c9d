#include "run/pod.h"

#include <algorithm>

namespace kh::run {
namespace {

constexpr std::size_t kLongestMessage = 2048;

PodPhase readPhase(const std::string& phase) {
  if (phase == "Succeeded") return PodPhase::Succeeded;
  if (phase == "Failed") return PodPhase::Failed;
  return phase == "Running" ? PodPhase::Running : PodPhase::Pending;
}

JsonView findBy(JsonView list, std::string_view field, std::string_view value) {
  for (const JsonView item : list.items()) {
    if (item[field].text() == value) return item;
  }
  return {};
}

std::string explain(JsonView holder) {
  const std::string& reason = holder["reason"].text();
  const std::string_view message = cutUtf8(trim(holder["message"].text()), kLongestMessage);
  return reason + (reason.empty() || message.empty() ? "" : ": ") + std::string(message);
}

/// The containers of the user's podSpec are those that were given the run's variables; injected ones were not.
std::vector<JsonView> ownContainers(JsonView spec) {
  std::vector<JsonView> containers = spec["containers"].items();
  const auto isInjected = [](JsonView container) { return !findBy(container["env"], "name", mark::kUuidVariable); };
  if (!std::ranges::all_of(containers, isInjected)) std::erase_if(containers, isInjected);
  return containers;
}

void readObstacle(JsonView status, Pod& pod) {
  const JsonView scheduled = findBy(status["conditions"], "type", "PodScheduled");
  if (scheduled["status"].text() == "False") pod.obstacle = explain(scheduled);
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const JsonView container : status[list].items()) {
      const JsonView waiting = container["state"]["waiting"];
      const std::string& reason = waiting["reason"].text();
      if (reason == "ErrImagePull" || reason == "ImagePullBackOff" || reason == "InvalidImageName" ||
          reason == "ErrImageNeverPull") {
        pod.cannotPullImage = true;
        pod.obstacle =
            reason == "ErrImagePull" ? cutUtf8(waiting["message"].text(), kLongestMessage) : explain(waiting);
        return;
      }
      if (waiting && pod.obstacle.empty()) {
        pod.obstacle = "container " + container["name"].text() + " is waiting: " + explain(waiting);
      }
    }
  }
}

void noteExit(JsonView container, Ending& ending) {
  const JsonView exit = container["state"]["terminated"];
  ending.finishedAt = std::max(ending.finishedAt, exit["finishedAt"].time().value_or(WallTime()));
  // The first failure explains the run; without one, the first container does.
  const bool failed = exit["exitCode"].integer() != 0;
  if (!exit || !ending.succeeded || (!failed && !ending.summary.empty())) return;
  const std::string& reason = exit["reason"].text();
  ending.succeeded = !failed;
  ending.summary = "container " + container["name"].text() + " ended with exit code " +
                   std::to_string(exit["exitCode"].integer()) + (reason.empty() ? "" : " (" + reason + ")");
  ending.message = trim(exit["message"].text());
}

std::optional<Ending> readEnding(JsonView status, const std::vector<JsonView>& containers, const Pod& pod) {
  Ending ending{.succeeded = true};
  bool allExited = !containers.empty();
  for (const JsonView container : containers) {
    const JsonView own = findBy(status["containerStatuses"], "name", container["name"].text());
    allExited = allExited && own["state"]["terminated"];
    noteExit(own, ending);
  }
  if (!allExited && !pod.finished()) return std::nullopt;
  if (!allExited && pod.phase == PodPhase::Failed) {
    for (const JsonView container : status["initContainerStatuses"].items()) noteExit(container, ending);
    if (ending.succeeded) ending = {.summary = "the pod failed", .finishedAt = ending.finishedAt};
  }
  if (ending.message.empty()) ending.message = explain(status);
  if (ending.finishedAt == WallTime()) {
    ending.finishedAt = findBy(status["conditions"], "type", "Ready")["lastTransitionTime"].time().value_or(
        status["startTime"].time().value_or(pod.meta.created));
  }
  return ending;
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
         findBy(status["conditions"], "type", "DisruptionTarget")["status"].text() == "True" ||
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
  const JsonView variable = findBy(containers.front()["env"], "name", mark::kDeadlineVariable);
  return storedTime<std::chrono::seconds>(parseInteger(variable["value"].text()).value_or(0));
}

std::vector<std::string> readAddresses(JsonView status) {
  std::vector<std::string> addresses;
  for (const JsonView address : status["podIPs"].items()) addresses.push_back(address["ip"].text());
  if (addresses.empty() && status["podIP"]) addresses.push_back(status["podIP"].text());
  return addresses;
}

}  // namespace

std::optional<Pod> readPod(JsonView object, const Pod* held, WallTime now, const Marks& marks) {
  const JsonView metadata = object["metadata"];
  const JsonView labels = metadata["labels"];
  const JsonView status = object["status"];
  const JsonView fullName = metadata["annotations"][marks.nameAnnotation];
  Pod pod{.meta = kube::readMeta(object),
          .workload = fullName ? fullName.text() : labels[marks.nameLabel].text(),
          .ownerUid = readOwnerUid(metadata),
          .uuid = labels[marks.runLabel].text(),
          .node = object["spec"]["nodeName"].text(),
          .phase = readPhase(status["phase"].text())};
  const bool marked = marks.selector == kV2Marks.selector ? labels["app"].text() == mark::kApp : !pod.uuid.empty();
  if (!marked || !labels[marks.nameLabel] || pod.workload.empty()) return std::nullopt;

  const std::vector<JsonView> containers = ownContainers(object["spec"]);
  pod.deadline = readDeadline(containers);
  pod.disrupted = isDisrupted(status);
  pod.ending = readEnding(status, containers, pod);
  if (pod.ending) {
    const bool known = held != nullptr && held->meta.uid == pod.meta.uid && held->ending;
    pod.ending->seenAt = known ? held->ending->seenAt : now;
  } else {
    readObstacle(status, pod);
  }
  if (!pod.finished()) pod.addresses = readAddresses(status);
  return pod;
}

}  // namespace kh::run
