#include "cli/cluster_reader.h"
#include "cli/commands.h"
#include "cli/run_output.h"
#include "khcheck/annotations.h"
#include "run/model/ownership.h"

namespace kh::cli {
namespace {

/// The result of the first run that was claimed after the check was at version `asked`.
run::Result awaitResult(BlockingSteps& steps, const run::KindCaches& caches, const kube::Key& key, kube::Version asked,
                        const std::string& token) {
  std::optional<run::Result> result;
  bool claimed = false;
  // The state is examined on each change, as the next run's claim may follow the result at once.
  const auto look = [&](const auto&... /*change*/) {
    const run::Check* check = caches.source.find(key);
    const run::State* state = caches.store.find(key);
    if (check == nullptr || state == nullptr || result) return;
    // One run answers both our request and any that replaced it before the master saw it.
    claimed = claimed || state->runNow == token ||
              (check->meta.version >= asked && state->runNow == check->annotations.runNow && !state->runNow.empty());
    if (claimed && run::ownClaim(*check, state) != nullptr && !run::awaitsResult(*check, state)) result = state->result;
  };
  const Handle states = caches.store.onChange(look);
  steps.poll(20ms, [&]() -> std::string {
    look();
    if (result) return {};
    if (caches.source.find(key) == nullptr) throw Failure(key.str() + " was deleted");
    return claimed ? "waiting for the result of " + key.str()
                   : "waiting for the run of " + key.str() +
                         " to start; is Kuberhealthy running, and is another run under way?";
  });
  return *result;
}

}  // namespace

int runNow(const RunOptions& options) {
  BlockingSteps steps;
  kube::BlockingClient client(steps, options.check.kubeconfig);
  const kube::Key key = readName(options.check, client.defaultNamespace());
  const ClusterReader reader(steps, client, key.ns);
  // A job that shares a HealthCheck's name cannot be the one that is meant.
  const bool besideJob = reader.caches.jobs.find(key) != nullptr && reader.caches.healthChecks.find(key) != nullptr;
  const run::KindCaches& caches = reader.find(key, besideJob ? "healthcheck" : options.check.kind);
  const std::shared_ptr<const run::Check> check = caches.source.share(key);
  if (check->runsOnce())
    throw Failure(key.str() + " is a khjob, which runs only once: to run it again, delete it and create it again");

  const std::string token = khcheck::newRunNowToken(steps.loop());
  const kube::Call patch{
      .method = "PATCH", .path = run::namesOf(caches.kind).resource.path(key), .body = khcheck::runNowPatch(token)};
  const kube::Version asked = kube::readVersion(client.call("ask " + check->label() + " to run", patch).body.root());
  const bool waits = options.wait || options.logs;
  printLine(waits ? stderr : stdout, check->label() + " was asked to run");
  if (!waits) return 0;

  steps.limit(options.timeout.value_or(patienceFor(*check)));
  return printResult(client, *check, check->label(), awaitResult(steps, caches, key, asked, shortHash(token)),
                     options.logs);
}

}  // namespace kh::cli
