#include "checks/catalog.h"
#include "checks/support/test_objects.h"

namespace kh::checks {
namespace {

constexpr kube::Resource kNamespaces{.root = "/api/v1", .plural = "namespaces"};
constexpr Duration kTimeToGetAccount = 1min;

/// The same name in each run, so that one that was left by a kill is found with no right to list pods.
class TrialPod {
 public:
  explicit TrialPod(Context& context)
      : context_(context), own_(OwnPod::find(context)), mark_(shortHash(own_.checkName + " namespace-pod")) {}

  /// Why it cannot be made, or empty.
  std::string create(const std::string& ns) {
    touched_ = ns;
    auto answer = post(ns, false);
    // A quota may insist on resources, where a LimitRange may refuse ours.
    if (messageOf(answer).find("must specify") != std::string::npos) answer = post(ns, true);
    return answer.status < 400 || answer.status == 409 ? "" : messageOf(answer);
  }

  /// False if there was none.
  bool remove() {
    if (touched_.empty()) return false;
    const auto answer = context_.cluster().call(
        "delete a pod in " + touched_, {.method = "DELETE", .path = kube::kPods.path({.ns = touched_, .name = name()})},
        {404});
    touched_.clear();
    return answer.status != 404;
  }

 private:
  static const std::string& messageOf(const kube::BlockingClient::Answer& answer) {
    return answer.body.root()["message"].text();
  }

  [[nodiscard]] std::string name() const { return "kuberhealthy-namespace-pod-" + mark_; }

  kube::BlockingClient::Answer post(const std::string& ns, bool withResources) {
    const std::string image = own_.image.empty() ? "busybox" : own_.image;
    OwnPod named = own_;
    // It never starts, so it need name no user, whatever its image.
    named.platformAssignsIds = true;
    JsonObject container;
    container.text("name", "pause").text("image", image).object("securityContext", named.restrictedSecurity(image));
    if (withResources) container.object("resources", readResources(context_.variables));
    JsonObject spec;
    spec.objects("containers", {container})
        .objects("schedulingGates", {JsonObject().text("name", "kuberhealthy.io/never")})
        .boolean("automountServiceAccountToken", false)
        .integer("terminationGracePeriodSeconds", 0);
    const JsonObject metadata =
        JsonObject().text("name", name()).textMap("labels", {{kCheckLabel, mark_}, {"source", "kuberhealthy"}});
    return context_.cluster().call("create a pod in " + ns,
                                   {.method = "POST",
                                    .path = kube::kPods.collection(ns),
                                    .body = JsonObject().object("metadata", metadata).object("spec", spec).str(),
                                    .timeout = 35s},
                                   {400, 403, 404, 409, 422, 500});
  }

  Context& context_;
  OwnPod own_;
  std::string mark_;
  /// The namespace in which it may exist.
  std::string touched_;
};

bool isChurn(const std::string& refusal, const kube::Meta& ns, WallTime now) {
  const auto says = [&refusal](const std::string& words) { return refusal.find(words) != std::string::npos; };
  return says("because it is being terminated") || says("namespaces " + quote(ns.key.name) + " not found") ||
         (says("error looking up service account") && now - ns.created < kTimeToGetAccount);
}

}  // namespace

void checkNamespacePod(Context& context) {
  std::vector<kube::Meta> namespaces;
  context.cluster().forEach({.resource = kNamespaces}, [&](JsonView ns) { namespaces.push_back(kube::readMeta(ns)); });
  const auto pod = std::make_shared<TrialPod>(context);
  context.cleanUpWith([pod] { pod->remove(); });
  for (const kube::Meta& ns : namespaces) {
    if (ns.deleting) continue;
    const std::string& name = ns.key.name;
    std::string error;
    try {
      std::string refusal = pod->create(name);
      // What a killed run left may be what fills the quota, whose count follows a moment later.
      if (refusal.find("exceeded quota") != std::string::npos && pod->remove()) {
        context.steps.sleep("waiting for the quota of " + name, 2s);
        refusal = pod->create(name);
      }
      if (!refusal.empty()) error = join({"cannot create a pod in ", name, ": ", refusal}, "");
      pod->remove();
      if (isChurn(refusal, ns, context.steps.loop().wall())) continue;
    } catch (const Interruption&) {
      throw;
    } catch (const Failure& failure) {
      if (error.empty()) error = failure.what();
    }
    context.addTarget(name, error.empty());
    if (!error.empty()) context.fail(error);
  }
}

}  // namespace kh::checks
