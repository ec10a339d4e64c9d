#include <algorithm>

#include "checks/catalog.h"
#include "checks/support/nodes.h"
#include "checks/support/pod_trouble.h"
#include "checks/support/test_objects.h"

namespace kh::checks {
namespace {

constexpr kube::Resource kJobs{.root = "/apis/batch/v1", .plural = "jobs"};
constexpr kube::Resource kClaims{.root = "/api/v1", .plural = "persistentvolumeclaims"};
constexpr kube::Resource kClasses{.root = "/apis/storage.k8s.io/v1", .plural = "storageclasses"};
constexpr kube::Resource kVolumes{.root = "/api/v1", .plural = "persistentvolumes"};
constexpr std::size_t kLongestOutput = 300;
// Kubernetes binds a claim to a volume that exists at once or, failing that, in its next round, 15 s later.
constexpr Duration kTimeToBind = 20s;
constexpr std::string_view kReplaceEvictedPods =
    R"({"rules":[{"action":"Ignore","onPodConditions":[{"type":"DisruptionTarget","status":"True"}]}]})";

/// The job that writes to the volume, or the one that reads from it.
struct Role {
  std::string verb;
  /// The start of the names of the role's variables.
  std::string prefix;
  std::string usualScript;
};

/// The pod's phase says too little, as an injected sidecar keeps it Running.
JsonView endOf(JsonView pod, const Role& role) {
  return kube::findBy(pod["status"]["containerStatuses"], "name", role.verb)["state"]["terminated"];
}

std::string describePod(JsonView pod, const Role& role) {
  const JsonView end = endOf(pod, role);
  const std::string& node = pod["spec"]["nodeName"].text();
  const std::string_view output = trim(end["message"].text());
  std::string text = node.empty() ? "" : "on node " + node + ", ";
  text += end && !pod["status"]["reason"]
              ? "container " + role.verb + " ended with exit code " + std::to_string(end["exitCode"].integer())
              : describeTrouble(pod);
  return output.empty() ? text : text.append(": ").append(cutUtf8(output, kLongestOutput));
}

bool isMarkedDefault(JsonView storageClass) {
  const JsonView annotations = storageClass["metadata"]["annotations"];
  return annotations["storageclass.kubernetes.io/is-default-class"].text() == "true" ||
         annotations["storageclass.beta.kubernetes.io/is-default-class"].text() == "true";
}

/// The cluster's StorageClasses. A check that may not list them goes on without.
class StorageClasses {
 public:
  explicit StorageClasses(Context& context) {
    WallTime newest;
    const auto read = [&](JsonView each) {
      const kube::Meta meta = kube::readMeta(each);
      reclaimPolicies_[meta.key.name] = each["reclaimPolicy"].text();
      // Of several defaults Kubernetes takes the newest, and of those the first by name, which is the list's order.
      if (!isMarkedDefault(each) || meta.created <= newest) return;
      newest = meta.created;
      default_ = meta.key.name;
    };
    listed_ = context.cluster().forEach({.resource = kClasses}, read, true);
  }

  /// An empty name is the default class.
  void refuseIfRetaining(const std::string& name) const {
    const auto found = reclaimPolicies_.find(name.empty() ? default_ : name);
    if (found == reclaimPolicies_.end() || found->second != "Retain") return;
    throw Failure(
        "the storage class " + found->first +
        " has the reclaim policy Retain, so each run would leave a volume behind: check a copy that has Delete");
  }

  /// Why no volume will be made for a claim that the API server stored with that class, or empty.
  [[nodiscard]] std::string describeAbsence(const std::string& name) const {
    if (!name.empty() && (!listed_ || reclaimPolicies_.contains(name))) return {};
    return (name.empty() ? "the cluster has no default StorageClass" : "there is no StorageClass " + name) +
           ", and no existing volume fits; name a class in CHECK_STORAGE_PVC_STORAGE_CLASS_NAME";
  }

 private:
  bool listed_ = false;
  StringMap reclaimPolicies_;
  std::string default_;
};

class StorageCheck {
 public:
  StorageCheck(Context& context, const StorageClasses& classes)
      : context_(context),
        variables_(context.variables),
        classes_(classes),
        claim_{.ns = variables_.text("CHECK_NAMESPACE", context.cluster().defaultNamespace()),
               .name = variables_.text("CHECK_STORAGE_NAME", "storage-check-pvc")},
        objects_(context, claim_.ns, "storage " + claim_.name, {kJobs, kClaims}),
        token_(shortHash(std::to_string(context.steps.loop().random()))) {
    // A name of this run's own, as the writer would mount any claim that had it. A Job's may have 63 characters.
    claim_.name.erase(claim_.name.find_last_not_of(".-", 40) + 1);
    claim_.name += "-" + token_.substr(0, 8);
  }

  void perform(const std::string& storageClass) {
    const Role writer{.verb = "write",
                      .prefix = "CHECK_STORAGE_INIT_",
                      .usualScript = "echo storage-check-ok >/data/index.html && sync"};
    const Role reader{
        .verb = "read", .prefix = "CHECK_STORAGE_", .usualScript = "grep storage-check-ok /data/index.html"};
    std::vector<std::string> nodes = variables_.list("CHECK_STORAGE_ALLOWED_CHECK_NODES");
    std::erase_if(nodes, [this](const std::string& node) { return std::ranges::count(ignored_, node) > 0; });
    if (nodes.empty() && variables_.has("CHECK_STORAGE_ALLOWED_CHECK_NODES"))
      throw Failure("each of CHECK_STORAGE_ALLOWED_CHECK_NODES is also in CHECK_STORAGE_IGNORED_CHECK_NODES");
    if (nodes.empty()) nodes = {""};

    JsonObject spec;
    spec.texts("accessModes", {"ReadWriteOnce"})
        .object("resources",
                JsonObject().textMap("requests", {{"storage", variables_.text("CHECK_STORAGE_PVC_SIZE", "1G")}}));
    if (!storageClass.empty()) spec.text("storageClassName", storageClass);
    // The claim's owner is a Job that starts no pod. It expires by itself, so the volume goes even if we are killed.
    const JsonDocument owner =
        objects_.create(kJobs, claim_.name + "-owner", renderJob(writer, "").integer("parallelism", 0));
    objects_.create(kClaims, claim_.name, spec, owner.root());
    runJob(writer, nodes.front(), "");
    const std::string volume = readClaim().root()["spec"]["volumeName"].text();
    for (std::size_t index = 0; index < nodes.size(); ++index)
      runJob(reader, nodes[index], index == 0 ? "" : "-" + std::to_string(index));
    objects_.removeNow();
    awaitRemoval(volume);
  }

 private:
  [[nodiscard]] JsonObject renderContainer(const Role& role) const {
    const OwnPod& own = objects_.ownPod();
    JsonObject container;
    container.text("name", role.verb)
        .text("imagePullPolicy", "IfNotPresent")
        .objects("env", renderVariables(variables_.pairs("ADDITIONAL_ENV_VARS")))
        .object("resources", readResources(variables_))
        .objects("volumeMounts", {JsonObject().text("name", "data").text("mountPath", "/data")});
    // The error is open to all, and a user's own script may print anything.
    if (!variables_.has(role.prefix + "COMMAND") && !variables_.has(role.prefix + "COMMAND_ARGS"))
      container.text("terminationMessagePolicy", "FallbackToLogsOnError");
    if (usesShell()) {
      return container.text("image", variables_.text(role.prefix + "IMAGE", "alpine:3.11"))
          .texts("command", {variables_.text(role.prefix + "COMMAND", "/bin/sh")})
          .texts("args", {"-c", variables_.text(role.prefix + "COMMAND_ARGS", role.usualScript)});
    }
    return container.text("image", own.requireImage("CHECK_STORAGE_IMAGE"))
        .texts("args", {"volume", role.verb, "/data/index.html", token_})
        .object("securityContext", own.restrictedSecurity(own.image));
  }

  [[nodiscard]] bool usesShell() const {
    constexpr std::array kNames = {"IMAGE",        "INIT_IMAGE",   "COMMAND",
                                   "INIT_COMMAND", "COMMAND_ARGS", "INIT_COMMAND_ARGS"};
    return std::ranges::any_of(
        kNames, [this](const char* name) { return variables_.has(std::string("CHECK_STORAGE_") + name); });
  }

  [[nodiscard]] JsonObject renderJob(const Role& role, const std::string& node) const {
    std::vector<JsonObject> fields;
    fields.reserve(ignored_.size() + 1);
    for (const std::string& each : ignored_) fields.push_back(requirement("metadata.name", "NotIn", each));
    std::vector<Toleration> tolerations = readTolerations(variables_, "CHECK_TOLERATIONS");
    if (!node.empty()) {
      fields.push_back(requirement("metadata.name", "In", node));
      tolerations.push_back({.effect = "NoSchedule"});
    }
    const JsonObject volume =
        JsonObject().text("name", "data").object("persistentVolumeClaim", JsonObject().text("claimName", claim_.name));
    JsonObject pod;
    pod.objects("containers", {renderContainer(role)})
        .objects("volumes", {volume})
        .object("affinity", requireNode(fields, {requirement("kubernetes.io/os", "NotIn", "windows")}))
        .objects("tolerations", renderTolerations(tolerations))
        .objects("imagePullSecrets", objects_.pullSecrets())
        .text("serviceAccountName", variables_.text("CHECK_SERVICE_ACCOUNT", "default"))
        .text("restartPolicy", "Never")
        .boolean("automountServiceAccountToken", false)
        .integer("terminationGracePeriodSeconds", 1);
    if (const OwnPod& own = objects_.ownPod(); !own.platformAssignsIds)
      pod.object("securityContext", JsonObject().integer("fsGroup", own.volumeGroup));
    const std::int64_t seconds =
        std::max<std::int64_t>(std::chrono::ceil<std::chrono::seconds>(context_.timeLeft()).count(), 1);
    return JsonObject()
        .integer("backoffLimit", 0)
        .raw("podFailurePolicy", kReplaceEvictedPods)
        .integer("activeDeadlineSeconds", seconds)
        .integer("ttlSecondsAfterFinished", seconds)
        .object("template", objects_.podTemplate(pod));
  }

  JsonDocument readClaim() {
    return context_.cluster().call("read the claim " + claim_.str(), {.path = kClaims.path(claim_)}).body;
  }

  void runJob(const Role& role, const std::string& node, const std::string& suffix) {
    const kube::Meta job =
        kube::readMeta(objects_.create(kJobs, claim_.name + "-" + role.verb + suffix, renderJob(role, node)).root());
    const MonoTime start = context_.steps.loop().mono();
    const std::string task = role.verb + " the volume of " + claim_.str();
    context_.steps.poll(TestObjects::kPollPeriod, [&]() -> std::string {
      std::string trouble = "job " + job.key.str() + " has no pod: see its events";
      bool ended = false;
      bool succeeded = false;
      objects_.forEachPod([&](JsonView pod) {
        if (!kube::findBy(pod["metadata"]["ownerReferences"], "uid", job.uid) ||
            kube::findBy(pod["status"]["conditions"], "type", "DisruptionTarget"))
          return;
        const JsonView end = endOf(pod, role);
        const std::string& phase = pod["status"]["phase"].text();
        ended = end || phase == "Failed";
        succeeded = end ? end["exitCode"].integer() == 0 : phase == "Succeeded";
        trouble = describePod(pod, role);
      });
      if (succeeded) return {};
      if (ended) throw Failure("cannot " + task + ": " + trouble);
      return describeWait(task, trouble, context_.steps.loop().mono() - start);
    });
    context_.measure(role.verb + "_seconds", roundedSeconds(context_.steps.loop().mono() - start));
    // A pod that a sidecar keeps running would hold the volume on its node.
    objects_.discard(kJobs, job);
  }

  /// Describes what the check is waiting for. Throws Failure once no volume can be expected.
  std::string describeWait(const std::string& task, const std::string& podTrouble, Duration waited) {
    const JsonDocument claim = readClaim();
    if (claim.root()["status"]["phase"].text() == "Bound") return "waiting for a pod to " + task + ": " + podTrouble;
    const std::string absence = classes_.describeAbsence(claim.root()["spec"]["storageClassName"].text());
    if (!absence.empty() && waited >= kTimeToBind)
      throw Failure("the claim " + claim_.str() + " gets no volume: " + absence);
    return "waiting for the claim " + claim_.str() + " to get a volume: " + (absence.empty() ? podTrouble : absence);
  }

  /// Waits until the volume is gone. A check that may not read volumes waits only for the claim.
  void awaitRemoval(const std::string& volume) {
    context_.steps.poll(TestObjects::kPollPeriod, [&]() -> std::string {
      const auto answer = context_.cluster().call("read the volume " + volume,
                                                  {.path = kVolumes.collection("") + "/" + volume}, {403, 404});
      const JsonView found = answer.body.root();
      if (answer.status >= 400 || found["status"]["phase"].text() == "Available") return {};
      if (found["spec"]["persistentVolumeReclaimPolicy"].text() == "Retain")
        throw Failure("the volume " + volume + " is left behind, as its reclaim policy is Retain");
      const std::string& why = found["status"]["message"].text();
      return "waiting for the volume " + volume + " to be removed" + (why.empty() ? "" : ": " + why);
    });
  }

  Context& context_;
  const Variables& variables_;
  const StorageClasses& classes_;
  std::vector<std::string> ignored_ = variables_.list("CHECK_STORAGE_IGNORED_CHECK_NODES");
  kube::Key claim_;
  TestObjects objects_;
  std::string token_;
};

}  // namespace

void checkStorage(Context& context) {
  const std::string storageClass = context.variables.text("CHECK_STORAGE_PVC_STORAGE_CLASS_NAME", "");
  const StorageClasses classes(context);
  classes.refuseIfRetaining(storageClass);
  StorageCheck(context, classes).perform(storageClass);
}

}  // namespace kh::checks
