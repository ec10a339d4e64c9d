#include "cli/cluster_reader.h"
#include "cli/manifest_review.h"
#include "cli/manifests.h"
#include "cli/run_output.h"
#include "khstate/states.h"
#include "run/model/ownership.h"

namespace kh::cli {
namespace {

// A draft's name is cut to this length, so that with its suffix it fits in a pod's label.
constexpr std::size_t kLongestStem = 45;
constexpr Duration kCleanUpTime = 45s;
// A master that had yet to see the deletion may still make a pod, or a state.
constexpr Duration kBetweenLooks = 500ms;

yaml::NodePtr readOnlyCheck(const std::string& file) {
  const Expected<std::string> text = readManifestFile(file);
  if (!text) throw Failure(text.error());
  auto [documents, error] = parseManifests(*text);
  if (error) throw Failure(file + ": " + error->str());
  std::vector<Finding> findings = reviewCharacters(*text, documents);
  const std::size_t others = std::erase_if(documents, [](const yaml::NodePtr& document) { return !kindOf(*document); });
  if (documents.size() == 1)
    std::ranges::move(reviewManifest(*documents.front(), *kindOf(*documents.front())).findings,
                      std::back_inserter(findings));
  for (const Finding& finding : findings) {
    printLine(stderr, printable(file + ":" + std::to_string(finding.line) +
                                (finding.error ? ": error: " : ": warning: ") + finding.message));
  }
  if (std::ranges::any_of(findings, &Finding::error)) throw Failure(file + " was not run");
  if (documents.size() != 1)
    throw Failure(file + " must hold one KuberhealthyCheck, KuberhealthyJob or HealthCheck, and has " +
                  std::to_string(documents.size()));
  if (others > 0) printLine(stderr, "kuberhealthy: the other objects in " + printable(file) + " are not applied");
  return documents.front();
}

/// Renders a khjob or, as a cluster that came from v3 may have no others, a HealthCheck that runs once.
std::string renderDraft(JsonView manifest, const run::Check& draft) {
  StringMap annotations = {{"kuberhealthy.io/draft", "true"}};
  if (draft.annotations.judgedByExitCode) annotations["kuberhealthy.io/result-from"] = "exit-code";
  JsonObject spec(manifest["spec"], {"phase", "runInterval", "singleRunOnly"});
  if (draft.kind == run::Kind::HealthCheck) spec.boolean("singleRunOnly", true);
  return JsonObject()
      .text("apiVersion", run::namesOf(draft.kind).apiVersion)
      .text("kind", run::namesOf(draft.kind).kind)
      .object("metadata", JsonObject().text("name", draft.meta.key.name).textMap("annotations", annotations))
      .object("spec", spec)
      .str();
}

run::Result awaitResult(BlockingSteps& steps, const run::KindCaches& caches, const kube::Key& key) {
  bool seen = false;
  steps.poll(20ms, [&]() -> std::string {
    const run::Check* check = caches.source.find(key);
    if (std::exchange(seen, check != nullptr) && check == nullptr) throw Failure(key.str() + " was deleted");
    const run::State* state = caches.store.find(key);
    if (check != nullptr && state != nullptr && state->result.exists() && state->result.at &&
        !run::awaitsResult(*check, state))
      return {};
    return state != nullptr
               ? "waiting for the result"
               : "waiting for the run to start; is Kuberhealthy running, and does it watch " + key.ns + "?";
  });
  return caches.store.find(key)->result;
}

/// What the user may not delete is left to the garbage collector and the reapers.
void remove(kube::BlockingClient& client, const run::KindCaches& caches, const kube::Key& key) {
  const auto request = [&](const kube::Resource& resource, const kube::Key& object,
                           std::initializer_list<int> tolerated) {
    const kube::Call call{.method = "DELETE",
                          .path = resource.path(object),
                          .body = R"({"gracePeriodSeconds":1,"propagationPolicy":"Background"})"};
    return client.call("delete " + std::string(resource.plural) + " " + object.str(), call, tolerated).status < 400;
  };
  client.steps().limit(kCleanUpTime);
  request(run::namesOf(caches.kind).resource, key, {404});
  int cleanLooks = 0;
  client.steps().poll(kBetweenLooks, [&]() -> std::string {
    std::vector<kube::Key> pods;
    for (const run::Pod* pod : caches.pods.of(key)) pods.push_back(pod->meta.key);
    bool found = caches.kind == run::Kind::KhJob && request(khstate::kResource, key, {403, 404});
    for (const kube::Key& pod : pods) found = request(kube::kPods, pod, {403, 404}) || found;
    cleanLooks = found ? 0 : cleanLooks + 1;
    return cleanLooks < 2 ? "removing " + key.str() + " and its pod" : "";
  });
}

}  // namespace

int runDraft(const RunOptions& options) {
  const yaml::NodePtr document = readOnlyCheck(options.file);
  const JsonDocument manifest(yaml::toJson(*document));
  run::Check draft = readSpec(manifest.root(),
                              kindOf(*document) == run::Kind::HealthCheck ? run::Kind::HealthCheck : run::Kind::KhJob);
  BlockingSteps steps;
  kube::BlockingClient client(steps, options.check.kubeconfig);
  kube::Key& key = draft.meta.key;
  const std::string label = key.name.empty() ? "the draft" : key.name;
  if (!options.check.ns.empty() && !key.ns.empty() && key.ns != options.check.ns)
    throw Failure("--namespace and the manifest's own namespace differ");
  if (key.ns.empty()) key.ns = options.check.ns.empty() ? client.defaultNamespace() : options.check.ns;
  key.name.erase(key.name.find_last_not_of(".-", kLongestStem) + 1);
  key.name += (key.name.empty() ? "draft-" : "-draft-") + formatUuid(steps.loop().random(), 0).substr(0, 6);

  const ClusterReader reader(steps, client, key.ns);
  const run::KindCaches& caches = *std::ranges::find(reader.caches.kinds(), draft.kind, &run::KindCaches::kind);
  if (!caches.source.reflector().hasSynced()) throw Failure(caches.source.reflector().problem());
  // A dry run comes first, so that a refusal leaves nothing to remove.
  const kube::Call create{.method = "POST",
                          .path = run::namesOf(draft.kind).resource.collection(key.ns),
                          .body = renderDraft(manifest.root(), draft)};
  client.call("create " + draft.label(), kube::dryRun(create));

  int code = kCannotTell;
  try {
    steps.limit(options.timeout.value_or(patienceFor(draft)));
    client.call("create " + draft.label(), create, {409});
    printLine(stderr, "running " + label + " as " + draft.label());
    code = printResult(client, draft, label, awaitResult(steps, caches, key), options.logs);
  } catch (const Failure& failure) {
    printLine(stderr, "kuberhealthy: " + printable(failure.what()));
  }
  remove(client, caches, key);
  return code;
}

}  // namespace kh::cli
