#include "checks/support/daemon_pods.h"

#include "checks/support/pod_trouble.h"

namespace kh::checks {
namespace {

constexpr kube::Resource kDaemonSets{.root = "/apis/apps/v1", .plural = "daemonsets"};

/// A DaemonSet's pod is tied to its node by affinity before it is scheduled.
std::string nodeOf(JsonView pod) {
  const JsonView required = pod["spec"]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
  for (const JsonView term : required["nodeSelectorTerms"].items()) {
    for (const JsonView field : term["matchFields"].items()) {
      if (const auto names = field["values"].texts(); names.size() == 1 && field["operator"].text() == "In")
        return names.front();
    }
  }
  return pod["spec"]["nodeName"].text();
}

JsonObject renderContainer(const DaemonPods::Plan& plan, const OwnPod& own, const std::string& image) {
  JsonObject container;
  container.text("name", "pause")
      .text("image", image)
      .text("imagePullPolicy", "IfNotPresent")
      .objects("env", renderVariables(plan.env))
      .object("securityContext", own.restrictedSecurity(image));
  // The pod requests nothing, so that it fits on a full node. An explicit 0 keeps a LimitRange from adding requests.
  container.object("resources", JsonObject().textMap("requests", {{"cpu", "0"}, {"memory", "0"}}));
  if (image == own.image) container.texts("args", plan.args);
  if (plan.port != 0) {
    container.object(
        "readinessProbe",
        JsonObject().object("tcpSocket", JsonObject().integer("port", plan.port)).integer("periodSeconds", 2));
  }
  return container;
}

}  // namespace

DaemonPods::DaemonPods(Context& context, const Plan& plan)
    : nodes_(std::make_shared<Nodes>(context, !context.variables.has(plan.imageVariable))),
      key_{.ns = context.variables.text("POD_NAMESPACE", context.cluster().defaultNamespace()),
           .name = context.variables.text("CHECK_DAEMONSET_NAME", plan.purpose)},
      objects_(context, key_.ns, plan.purpose + " " + key_.name, {kDaemonSets},
               [nodes = nodes_](const std::string& node) { return nodes->expected().contains(node); }) {
  const Variables& variables = context.variables;
  const std::string image = variables.has(plan.imageVariable) ? variables.text(plan.imageVariable)
                                                              : ownPod().requireImage(plan.imageVariable);
  JsonObject spec;
  spec.objects("containers", {renderContainer(plan, ownPod(), image)})
      .objects("imagePullSecrets", objects_.pullSecrets())
      .text("priorityClassName", variables.text("DAEMONSET_PRIORITY_CLASS_NAME", ""))
      .boolean("automountServiceAccountToken", false)
      .integer("terminationGracePeriodSeconds", 1);
  nodes_->place(spec);
  key_.name += "-" + shortHash(std::to_string(context.steps.loop().random())).substr(0, 8);
  objects_.create(kDaemonSets, key_.name,
                  JsonObject()
                      .object("selector", JsonObject().textMap("matchLabels", objects_.labels()))
                      .object("template", objects_.podTemplate(spec)));
}

std::map<std::string, DaemonPods::Pod> DaemonPods::look() {
  std::map<std::string, Pod> pods;
  for (const std::string& node : nodes_->expected()) pods[node];
  if (pods.empty()) throw Failure("every node that the check was to test has gone");
  objects_.forEachPod([&](JsonView pod) {
    const auto found = pods.find(nodeOf(pod));
    if (found == pods.end() || found->second.trouble.empty()) return;
    std::string trouble = isReady(pod) ? "" : describeTrouble(pod);
    if (trouble.empty() && !isReady(pod)) trouble = "its pod is " + pod["status"]["phase"].text();
    found->second = {.address = pod["status"]["podIP"].text(), .trouble = trouble};
  });
  return pods;
}

std::string DaemonPods::describeUnready(const std::map<std::string, Pod>& pods) const {
  std::vector<std::string> unready;
  for (const auto& [node, pod] : pods) {
    if (!pod.trouble.empty()) unready.push_back(join({node, " (", pod.trouble, ")"}, ""));
  }
  return unready.empty() ? "" : "waiting for a pod of daemonset " + key_.str() + " to start on " + listSome(unready);
}

}  // namespace kh::checks
