#include "checks/pod_trouble.h"

namespace kh::checks {
namespace {

constexpr std::size_t kLongestMessage = 300;

JsonView conditionOf(JsonView pod, std::string_view type) {
  for (const JsonView condition : pod["status"]["conditions"].items()) {
    if (condition["type"].text() == type) return condition;
  }
  return {};
}

std::string explain(JsonView holder) {
  const std::string& reason = holder["reason"].text();
  const std::string message(cutUtf8(trim(holder["message"].text()), kLongestMessage));
  return reason + (reason.empty() || message.empty() ? "" : ": ") + message;
}

}  // namespace

bool isReady(JsonView pod) {
  return conditionOf(pod, "Ready")["status"].text() == "True" && !pod["metadata"]["deletionTimestamp"];
}

std::vector<JsonView> containerStatuses(JsonView pod) {
  std::vector<JsonView> statuses = pod["status"]["initContainerStatuses"].items();
  for (const JsonView container : pod["status"]["containerStatuses"].items()) statuses.push_back(container);
  return statuses;
}

std::string describeTrouble(JsonView pod) {
  if (const JsonView scheduled = conditionOf(pod, "PodScheduled"); scheduled["status"].text() == "False")
    return explain(scheduled);
  if (pod["status"]["reason"]) return explain(pod["status"]);
  for (const JsonView container : containerStatuses(pod)) {
    const JsonView state = container["state"];
    if (state["waiting"]) return explain(state["waiting"]);
    if (const std::int64_t code = state["terminated"]["exitCode"].integer(); code != 0) {
      return "container " + container["name"].text() + " ended with exit code " + std::to_string(code);
    }
  }
  return explain(conditionOf(pod, "Ready"));
}

}  // namespace kh::checks
