#include "checks/catalog.h"
#include "checks/support/pod_trouble.h"

namespace kh::checks {

void checkPodStatus(Context& context) {
  const WallTime youngest = after(context.steps.loop().wall(), -context.variables.duration("SKIP_DURATION"));
  // Checker pods, and the pods that checks make, fail by design and are reported by their own checks.
  const kube::Selection stuck{.resource = kube::kPods,
                              .ns = context.variables.text("TARGET_NAMESPACE", ""),
                              .labelSelector = "app!=kuberhealthy-check,source!=kuberhealthy,!kh-run-uuid",
                              .fieldSelector = "status.phase!=Running,status.phase!=Succeeded"};
  int failed = 0;
  context.cluster().forEach(stuck, [&](JsonView pod) {
    const kube::Meta meta = kube::readMeta(pod);
    if (meta.created > youngest) return;
    ++failed;
    const std::string trouble = describeTrouble(pod);
    context.fail("pod " + meta.key.str() + " is " + pod["status"]["phase"].text() +
                 (trouble.empty() ? "" : ": " + trouble));
  });
  context.measure("pods_failed", failed);
}

}  // namespace kh::checks
