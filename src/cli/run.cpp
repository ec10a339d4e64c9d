#include "cli/cluster_reader.h"
#include "cli/commands.h"
#include "config/names.h"
#include "khcheck/annotations.h"
#include "run/model/ownership.h"

namespace kh::cli {
namespace {

kube::Key readName(const RunOptions& options, const std::string& usualNamespace) {
  kube::Key key{.ns = options.ns.empty() ? usualNamespace : options.ns, .name = options.name};
  if (const std::size_t slash = options.name.find('/'); slash != std::string::npos) {
    key = {.ns = options.name.substr(0, slash), .name = options.name.substr(slash + 1)};
    if (!options.ns.empty() && options.ns != key.ns) throw Failure("--namespace and the name's own namespace differ");
  }
  if (!config::isNamespaceName(key.ns) || !config::isObjectName(key.name)) {
    throw Failure(quote(key.str()) + " is not the namespace and name of a check");
  }
  return key;
}

const run::KindCaches& findKind(const ClusterReader& reader, const kube::Key& key, std::optional<run::Kind> kind) {
  const run::KindCaches* found = nullptr;
  for (const run::KindCaches& caches : reader.caches.kinds()) {
    if (caches.kind == run::Kind::KhJob || kind.value_or(caches.kind) != caches.kind ||
        caches.source.find(key) == nullptr)
      continue;
    if (found != nullptr) throw Failure(key.str() + " is both a khcheck and a HealthCheck: choose with --kind");
    found = &caches;
  }
  if (found != nullptr) return *found;
  if (reader.caches.jobs.find(key) != nullptr) {
    throw Failure(key.str() + " is a khjob, which runs only once: to run it again, delete it and create it again");
  }
  const std::vector<std::string> hidden = reader.blindSpots();
  throw Failure("there is no check " + key.name + " in the namespace " + key.ns +
                (hidden.empty() ? "" : ", as far as you may see"));
}

/// The result of the first run that was claimed after the check was at version `asked`.
run::Result awaitResult(BlockingSteps& steps, const run::KindCaches& caches, const kube::Key& key, kube::Version asked,
                        const std::string& token) {
  std::optional<run::Result> result;
  bool claimed = false;
  // Looked at on each change, as the next run's claim may follow the result at once.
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
  kube::BlockingClient client(steps, options.kubeconfig);
  const kube::Key key = readName(options, client.defaultNamespace());
  const ClusterReader reader(steps, client, key.ns);
  const run::KindCaches& caches = findKind(reader, key, run::parseKind(options.kind));
  const std::string label = caches.source.find(key)->label();
  const Duration timeout = std::min<Duration>(caches.source.find(key)->timeout, std::chrono::years(1));

  const std::string token = khcheck::newRunNowToken(steps.loop());
  const kube::Call patch{
      .method = "PATCH", .path = run::namesOf(caches.kind).resource.path(key), .body = khcheck::runNowPatch(token)};
  const kube::Version asked = kube::readVersion(client.call("ask " + label + " to run", patch).body.root());
  printLine(options.wait ? stderr : stdout, label + " was asked to run");
  if (!options.wait) return 0;

  steps.limit(options.timeout.value_or((timeout * 2) + 1min));
  const run::Result result = awaitResult(steps, caches, key, asked, shortHash(token));
  printLine(stdout, label + (result.ok ? " passed in " : " failed in ") + result.runDuration);
  for (const std::string& error : result.errors) printLine(stdout, "  " + printable(error));
  return result.ok ? 0 : kFailed;
}

}  // namespace kh::cli
