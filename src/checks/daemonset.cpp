#include <algorithm>

#include "checks/catalog.h"
#include "checks/support/daemon_pods.h"

namespace kh::checks {

void checkDaemonSet(Context& context) {
  DaemonPods daemons(context, {.purpose = "daemonset", .imageVariable = "PAUSE_CONTAINER_IMAGE", .args = {"pause"}});
  context.steps.poll(TestObjects::kPollPeriod, [&] {
    const auto pods = daemons.look();
    const auto failed = std::ranges::count_if(pods, [](const auto& pod) { return !pod.second.trouble.empty(); });
    context.measure("nodes_tried", static_cast<double>(pods.size()));
    context.measure("nodes_failed", static_cast<double>(failed));
    if (failed == 0) Context::say("a pod is ready on each of " + std::to_string(pods.size()) + " nodes");
    return daemons.describeUnready(pods);
  });
}

}  // namespace kh::checks
