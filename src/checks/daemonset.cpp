#include <algorithm>
#include <map>
#include <set>

#include "checks/catalog.h"
#include "checks/support/pod_trouble.h"
#include "checks/support/test_objects.h"
#include "checks/support/tolerations.h"

namespace kh::checks {
namespace {

constexpr kube::Resource kDaemonSets{.root = "/apis/apps/v1", .plural = "daemonsets"};
constexpr kube::Resource kNodes{.root = "/api/v1", .plural = "nodes"};
// Listing the nodes of a large cluster is costly, and is done again only to forget those that were scaled away.
constexpr int kPollsBetweenNodeLists = 20;

struct Placement {
  StringMap nodeSelector;
  std::vector<Toleration> tolerations;
  std::set<std::string> nodes;
  /// Nodes that are left out by a taint that a DaemonSet tolerates unasked, as a cordon's.
  std::vector<JsonObject> exclusions;
};

bool anyCovers(const std::vector<Toleration>& tolerations, JsonView taint) {
  return std::ranges::any_of(tolerations, [&](const Toleration& each) { return each.covers(taint); });
}

/// With no TOLERATIONS, every taint is tolerated but the ALLOWED_TAINTS, whose nodes are left out.
Placement choosePlacement(Context& context, const StringMap& nodeSelector) {
  Placement placement{.nodeSelector = nodeSelector, .tolerations = readTolerations(context.variables, "TOLERATIONS")};
  std::vector<Toleration> allowed = readTolerations(context.variables, "ALLOWED_TAINTS");
  for (Toleration& taint : allowed) taint.value.reset();
  const bool toleratesAll = placement.tolerations.empty();
  std::vector<std::string> selector;
  for (const auto& [key, value] : nodeSelector) selector.push_back(join({key, value}, "="));
  context.cluster().forEach({.resource = kNodes, .labelSelector = join(selector, ",")}, [&](JsonView node) {
    std::vector<Toleration> needed;
    bool fits = true;
    bool needsExclusion = false;
    for (const JsonView taint : node["spec"]["taints"].items()) {
      if (taint["effect"].text() == "PreferNoSchedule" || anyCovers(placement.tolerations, taint)) continue;
      if (toleratesAll && !anyCovers(allowed, taint)) {
        needed.push_back({.key = taint["key"].text(), .effect = taint["effect"].text()});
      } else {
        fits = false;
        needsExclusion = needsExclusion || taint["key"].text().starts_with("node.kubernetes.io/");
      }
    }
    const std::string name = kube::readKey(node).name;
    if (needsExclusion)
      placement.exclusions.push_back(
          JsonObject().text("key", "metadata.name").text("operator", "NotIn").texts("values", {name}));
    if (!fits) return;
    placement.nodes.insert(name);
    placement.tolerations.insert(placement.tolerations.end(), needed.begin(), needed.end());
  });
  return placement;
}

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

std::string describeUnready(Findings& findings, const TestObjects& objects, const std::set<std::string>& nodes,
                            const std::string& name) {
  std::map<std::string, std::string> troubles;
  for (const std::string& node : nodes) troubles[node] = "it has no pod: see the DaemonSet's events";
  objects.forEachPod([&](JsonView pod) {
    const auto node = troubles.find(nodeOf(pod));
    if (node == troubles.end()) return;
    const std::string trouble = describeTrouble(pod);
    node->second = trouble.empty() ? "its pod is " + pod["status"]["phase"].text() : trouble;
    if (isReady(pod)) troubles.erase(node);
  });
  findings.measure("nodes_tried", static_cast<double>(nodes.size()));
  findings.measure("nodes_failed", static_cast<double>(troubles.size()));
  std::vector<std::string> unready;
  unready.reserve(troubles.size());
  for (const auto& [node, trouble] : troubles) unready.push_back(join({node, " (", trouble, ")"}, ""));
  return unready.empty() ? "" : "waiting for a pod of daemonset " + name + " to start on " + listSome(unready);
}

JsonObject renderPodSpec(const Context& context, const TestObjects& objects, const Placement& placement,
                         const std::string& image) {
  JsonObject container;
  container.text("name", "pause")
      .text("image", image)
      .text("imagePullPolicy", "IfNotPresent")
      .object("securityContext", TestObjects::restrictedSecurity());
  // No requests, so that it fits on a full node. Saying so keeps a LimitRange from adding some.
  container.object("resources", JsonObject().textMap("requests", {{"cpu", "0"}, {"memory", "0"}}));
  if (objects.isOwnImage(image)) container.texts("args", {"pause"});
  JsonObject spec;
  if (!placement.exclusions.empty()) {
    const JsonObject terms =
        JsonObject().objects("nodeSelectorTerms", {JsonObject().objects("matchFields", placement.exclusions)});
    spec.object("affinity",
                JsonObject().object("nodeAffinity",
                                    JsonObject().object("requiredDuringSchedulingIgnoredDuringExecution", terms)));
  }
  return spec.objects("containers", {container})
      .objects("tolerations", renderTolerations(placement.tolerations))
      .objects("imagePullSecrets", objects.pullSecrets())
      .textMap("nodeSelector", placement.nodeSelector)
      .text("priorityClassName", context.variables.text("DAEMONSET_PRIORITY_CLASS_NAME", ""))
      .boolean("automountServiceAccountToken", false)
      .integer("terminationGracePeriodSeconds", 1);
}

}  // namespace

void checkDaemonSet(Context& context) {
  const Variables& variables = context.variables;
  const std::string stem = variables.text("CHECK_DAEMONSET_NAME", "daemonset");
  StringMap nodeSelector = variables.pairs("NODE_SELECTOR");
  const bool usesOwnImage = !variables.has("PAUSE_CONTAINER_IMAGE");
  if (usesOwnImage) nodeSelector.emplace("kubernetes.io/os", "linux");
  Placement placement = choosePlacement(context, nodeSelector);
  if (placement.nodes.empty()) throw Failure("no node matches NODE_SELECTOR, TOLERATIONS and ALLOWED_TAINTS");

  const std::string ns = variables.text("POD_NAMESPACE", context.cluster().defaultNamespace());
  TestObjects objects(context, ns, "daemonset " + stem, {kDaemonSets});
  const std::string image =
      usesOwnImage ? objects.ownImage("PAUSE_CONTAINER_IMAGE") : variables.text("PAUSE_CONTAINER_IMAGE");
  const std::string name = stem + "-" + shortHash(std::to_string(context.steps.loop().random())).substr(0, 8);
  objects.create(kDaemonSets, name,
                 JsonObject()
                     .object("selector", JsonObject().textMap("matchLabels", objects.labels()))
                     .object("template", objects.podTemplate(renderPodSpec(context, objects, placement, image))));
  int polls = 0;
  context.steps.poll(TestObjects::kPollPeriod, [&] {
    if (++polls % kPollsBetweenNodeLists == 0) {
      const Placement now = choosePlacement(context, nodeSelector);
      std::erase_if(placement.nodes, [&](const std::string& node) { return !now.nodes.contains(node); });
      if (placement.nodes.empty()) throw Failure("every node that the check was to test has gone");
    }
    return describeUnready(context, objects, placement.nodes, ns + "/" + name);
  });
  Context::say("a pod is ready on each of " + std::to_string(placement.nodes.size()) + " nodes");
}

}  // namespace kh::checks
