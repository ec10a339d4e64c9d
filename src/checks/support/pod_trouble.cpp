#include "checks/support/pod_trouble.h"

#include "kube/object.h"

namespace kh::checks {
namespace {

constexpr std::size_t kLongestMessage = 300;

}  // namespace

bool isReady(JsonView pod) {
  return kube::findBy(pod["status"]["conditions"], "type", "Ready")["status"].text() == "True" &&
         !pod["metadata"]["deletionTimestamp"];
}

std::vector<JsonView> containerStatuses(JsonView pod) {
  std::vector<JsonView> statuses = pod["status"]["initContainerStatuses"].items();
  for (const JsonView container : pod["status"]["containerStatuses"].items()) statuses.push_back(container);
  return statuses;
}

std::string describeTrouble(JsonView pod) {
  if (const JsonView scheduled = kube::findBy(pod["status"]["conditions"], "type", "PodScheduled");
      scheduled["status"].text() == "False")
    return kube::describeReason(scheduled, kLongestMessage);
  if (pod["status"]["reason"]) return kube::describeReason(pod["status"], kLongestMessage);
  for (const JsonView container : containerStatuses(pod)) {
    const JsonView state = container["state"];
    if (state["waiting"]) return kube::describeReason(state["waiting"], kLongestMessage);
    if (const std::int64_t code = state["terminated"]["exitCode"].integer(); code != 0) {
      return "container " + container["name"].text() + " ended with exit code " + std::to_string(code);
    }
  }
  return kube::describeReason(kube::findBy(pod["status"]["conditions"], "type", "Ready"), kLongestMessage);
}

}  // namespace kh::checks
