#include "checks/support/test_objects.h"

#include <algorithm>

namespace kh::checks {
namespace {

constexpr const char* kCheckLabel = "kuberhealthy.io/made-by-check";
constexpr const char* kRunLabel = "kuberhealthy.io/made-in-run";
constexpr std::size_t kMostListed = 10;
// Upstream's check, which ours has just replaced, may still be removing its objects.
constexpr Duration kWaitForAnothers = 20s;

std::string describe(const kube::Resource& resource, const kube::Key& key) {
  return std::string(resource.plural.substr(0, resource.plural.size() - 1)) + " " + key.str();
}

/// Not a sidecar's: the operator gives the run's variables only to the containers of the podSpec.
std::string imageOfChecker(JsonView pod) {
  std::string image;
  for (const JsonView container : pod["spec"]["containers"].items()) {
    const bool runsCheck = std::ranges::count(container["args"].texts(), "check") > 0;
    if (kube::findBy(container["env"], "name", "KH_RUN_UUID") && (image.empty() || runsCheck))
      image = container["image"].text();
  }
  return image;
}

}  // namespace

TestObjects::TestObjects(Context& context, std::string ns, const std::string& purpose,
                         std::vector<kube::Resource> resources)
    : context_(context), ns_(std::move(ns)), resources_(std::move(resources)) {
  findOwnPod();
  image_ = context.variables.text("KH_IMAGE", image_);
  // The pod-status check passes over pods with this source.
  labels_ = {{kCheckLabel, shortHash(checkName_ + " " + purpose)},
             {kRunLabel, shortHash(std::to_string(context.steps.loop().random()))},
             {"source", "kuberhealthy"}};
  remove(Scope::EveryRun);
  context.cleanUpWith([own = *this] { own.remove(Scope::ThisRun); });
}

void TestObjects::findOwnPod() {
  const std::string uuid = context_.variables.text("KH_RUN_UUID", "");
  const std::string ns = context_.variables.text("KH_POD_NAMESPACE", "");
  if (uuid.empty() || ns.empty()) return;
  const auto take = [&](JsonView pod) {
    const kube::Meta meta = kube::readMeta(pod);
    const JsonView labels = pod["metadata"]["labels"];
    checkName_ = ns + "/" + labels["kuberhealthy-check-name"].text() + "/" + labels["healthcheck"].text();
    image_ = imageOfChecker(pod);
    if (ns != ns_) return;
    // Whatever becomes of us, the garbage collector then removes the objects with this pod.
    owners_ = {
        JsonObject().text("apiVersion", "v1").text("kind", "Pod").text("name", meta.key.name).text("uid", meta.uid)};
    for (const JsonView secret : pod["spec"]["imagePullSecrets"].items())
      pullSecrets_.push_back(JsonObject().text("name", secret["name"].text()));
  };
  for (const char* label : {"kuberhealthy-run-id=", "kh-run-uuid="}) {
    if (!checkName_.empty()) return;
    if (!context_.cluster().forEach({.resource = kube::kPods, .ns = ns, .labelSelector = label + uuid}, take, true)) {
      whyNoImage_ = "it may not list pods in " + ns;
    }
  }
}

std::string TestObjects::ownImage(const std::string& otherwise) const {
  if (!image_.empty()) return image_;
  throw Failure("the check cannot find its own image, as " + whyNoImage_ +
                ": set the variable KH_IMAGE to Kuberhealthy's image, or " + otherwise + " to another");
}

kube::Selection TestObjects::select(const kube::Resource& resource, Scope scope) const {
  const char* label = scope == Scope::ThisRun ? kRunLabel : kCheckLabel;
  return {.resource = resource, .ns = ns_, .labelSelector = std::string(label) + "=" + labels_.at(label)};
}

JsonDocument TestObjects::create(const kube::Resource& resource, const std::string& name, const JsonObject& spec) {
  const std::string what = describe(resource, {.ns = ns_, .name = name});
  const JsonObject metadata =
      JsonObject().text("name", name).textMap("labels", labels_).objects("ownerReferences", owners_);
  const std::string body = JsonObject().object("metadata", metadata).object("spec", spec).str();
  Context::say("creating " + what);
  const MonoTime giveUp = context_.steps.loop().mono() + kWaitForAnothers;
  while (true) {
    const kube::BlockingClient::Answer answer = context_.cluster().call(
        "create " + what, {.method = "POST", .path = resource.collection(ns_), .body = body}, {409});
    if (answer.status != 409) return answer.body;
    // Our own request may have been sent twice.
    std::optional<JsonDocument> ours;
    context_.cluster().forEach(select(resource), [&](JsonView object) { ours.emplace(object.dump()); });
    if (ours) return *ours;
    if (context_.steps.loop().mono() >= giveUp) {
      throw Failure("cannot create " + what +
                    ": one exists that this check did not make; delete it, or give the check another name for it");
    }
    context_.steps.sleep("waiting for " + what + ", which this check did not make, to go away", kPollPeriod);
  }
}

JsonObject TestObjects::podTemplate(const JsonObject& podSpec) const {
  const StringMap annotations = {{"cluster-autoscaler.kubernetes.io/safe-to-evict", "true"}};
  return JsonObject()
      .object("metadata", JsonObject().textMap("labels", labels_).textMap("annotations", annotations))
      .object("spec", podSpec);
}

JsonObject TestObjects::restrictedSecurity() {
  return JsonObject()
      .boolean("runAsNonRoot", true)
      .integer("runAsUser", 999)
      .boolean("allowPrivilegeEscalation", false)
      .boolean("readOnlyRootFilesystem", true)
      .object("capabilities", JsonObject().texts("drop", {"ALL"}))
      .object("seccompProfile", JsonObject().text("type", "RuntimeDefault"));
}

void TestObjects::forEachPod(const std::function<void(JsonView)>& visit) const {
  context_.cluster().forEach(select(kube::kPods), visit);
}

std::string TestObjects::describeRemains(Scope scope) const {
  std::vector<std::string> remains;
  for (const kube::Resource& resource : resources_) {
    context_.cluster().forEach(select(resource, scope),
                               [&](JsonView object) { remains.push_back(describe(resource, kube::readKey(object))); });
  }
  forEachPod([&](JsonView pod) {
    const std::string& node = pod["spec"]["nodeName"].text();
    remains.push_back(describe(kube::kPods, kube::readKey(pod)) + (node.empty() ? "" : " on node " + node));
  });
  return remains.empty() ? "" : "waiting for these to go away: " + listSome(remains);
}

void TestObjects::remove(Scope scope) const {
  std::vector<std::string> refusals;
  for (const kube::Resource& resource : resources_) {
    try {
      deleteEach(resource, scope);
    } catch (const Interruption&) {
      throw;
    } catch (const Failure& refusal) {
      refusals.emplace_back(refusal.what());
    }
  }
  if (!refusals.empty()) throw Failure(join(refusals, "; "));
  context_.steps.poll(kPollPeriod, [&] { return describeRemains(scope); });
}

void TestObjects::deleteEach(const kube::Resource& resource, Scope scope) const {
  std::vector<kube::Meta> objects;
  context_.cluster().forEach(select(resource, scope),
                             [&](JsonView object) { objects.push_back(kube::readMeta(object)); });
  for (const kube::Meta& object : objects) {
    Context::say("deleting " + describe(resource, object.key));
    const JsonObject options = JsonObject().text("propagationPolicy", "Background");
    context_.cluster().call("delete " + describe(resource, object.key),
                            kube::deletion(resource, object, kube::Priority::Run, options), {404, 409});
  }
}

std::string listSome(const std::vector<std::string>& items) {
  if (items.size() <= kMostListed) return join(items, ", ");
  return join({items.begin(), items.begin() + kMostListed}, ", ") + " and " +
         std::to_string(items.size() - kMostListed) + " more";
}

}  // namespace kh::checks
