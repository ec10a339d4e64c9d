#include "checks/support/own_pod.h"

#include <algorithm>

namespace kh::checks {
namespace {

/// Finds the check's container, and not a sidecar: only the podSpec's containers are given the run's variables.
JsonView checkerOf(JsonView pod) {
  JsonView checker;
  for (const JsonView container : pod["spec"]["containers"].items()) {
    const bool runsCheck = std::ranges::count(container["args"].texts(), "check") > 0;
    if (kube::findBy(container["env"], "name", "KH_RUN_UUID") && (!checker || runsCheck)) checker = container;
  }
  return checker;
}

OwnPod read(JsonView pod) {
  const JsonView labels = pod["metadata"]["labels"];
  const JsonView checker = checkerOf(pod);
  OwnPod own{.meta = kube::readMeta(pod),
             .node = pod["spec"]["nodeName"].text(),
             .image = checker["image"].text(),
             .platformAssignsIds = static_cast<bool>(pod["metadata"]["annotations"]["openshift.io/scc"])};
  own.checkName = join({own.meta.key.ns, labels["kuberhealthy-check-name"].text(), labels["healthcheck"].text()}, "/");
  for (const JsonView secret : pod["spec"]["imagePullSecrets"].items())
    own.pullSecrets.push_back(JsonObject().text("name", secret["name"].text()));
  for (const JsonView security : {pod["spec"]["securityContext"], checker["securityContext"]}) {
    if (security["runAsUser"].integer() > 0) own.user = security["runAsUser"].integer();
    if (security["fsGroup"].integer() > 0) own.volumeGroup = security["fsGroup"].integer();
  }
  return own;
}

}  // namespace

OwnPod OwnPod::find(Context& context) {
  OwnPod own;
  const std::string uuid = context.variables.text("KH_RUN_UUID", "");
  const std::string ns = context.variables.text("KH_POD_NAMESPACE", "");
  for (const char* label : {"kuberhealthy-run-id=", "kh-run-uuid="}) {
    if (uuid.empty() || ns.empty() || !own.checkName.empty()) break;
    const kube::Selection selection{.resource = kube::kPods, .ns = ns, .labelSelector = label + uuid};
    if (!context.cluster().forEach(selection, [&own](JsonView pod) { own = read(pod); }, true))
      own.whyNoImage = "it may not list pods in " + ns;
  }
  own.image = context.variables.text("KH_IMAGE", own.image);
  return own;
}

std::string OwnPod::requireImage(const std::string& otherwise) const {
  if (!image.empty()) return image;
  throw Failure("the check cannot find its own image, as " + whyNoImage +
                ": set the variable KH_IMAGE to Kuberhealthy's image" +
                (otherwise.empty() ? "" : ", or " + otherwise + " to another"));
}

JsonObject OwnPod::restrictedSecurity(const std::string& itsImage) const {
  JsonObject security;
  // Our image names its user, and so leaves a platform free to choose another. Others may name root.
  if (itsImage != image && !platformAssignsIds) security.integer("runAsUser", user);
  return security.boolean("runAsNonRoot", true)
      .boolean("allowPrivilegeEscalation", false)
      .boolean("readOnlyRootFilesystem", true)
      .object("capabilities", JsonObject().texts("drop", {"ALL"}))
      .object("seccompProfile", JsonObject().text("type", "RuntimeDefault"));
}

}  // namespace kh::checks
