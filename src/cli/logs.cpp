#include "cli/cluster_reader.h"
#include "cli/run_output.h"

namespace kh::cli {

int showLog(const LogsOptions& options) {
  BlockingSteps steps;
  kube::BlockingClient client(steps, options.check.kubeconfig);
  const kube::Key key = readName(options.check, client.defaultNamespace());
  const ClusterReader reader(steps, client, key.ns);
  const run::KindCaches& caches = reader.find(key, options.check.kind);
  const run::State state = run::storedOrEmpty(key, caches.store.find(key));

  // v2 stores no claim, and its pod is found by the run's uuid.
  const run::Pod* unclaimed = caches.pods.ofRun(key, state.uuid);
  std::string pod = unclaimed != nullptr ? unclaimed->meta.key.name : state.claim.value_or(run::Claim()).pod;
  if (options.failed) {
    const run::Incidents incidents = state.incidents();
    if (incidents.all().empty()) throw Failure("no failure of " + key.str() + " is remembered");
    pod = incidents.all().back().pod;
    printLine(stderr, "kuberhealthy: that run failed with: " + printable(incidents.all().back().error));
  }
  if (pod.empty())
    throw Failure("no pod is known for " + std::string(options.failed ? "that run of " : "") + key.str());
  steps.limit(24h);
  printLog(client,
           {.pod = {key.ns, pod}, .kind = caches.kind, .container = options.container, .follow = options.follow});
  return 0;
}

}  // namespace kh::cli
