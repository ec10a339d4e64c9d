#include "operator/overview.h"

#include <algorithm>

#include "run/schedule.h"

namespace kh::control {
namespace {

// Shorter gaps are failovers and restarts of the API server, which should page nobody.
constexpr Duration kTolerated = 60s;

std::string since(const Loop& loop, Duration ago) {
  return " since " + formatTime(std::chrono::round<std::chrono::seconds>(after(loop.wall(), -ago)));
}

std::string because(const std::string& reason) {
  return reason.empty() ? "" : ": " + reason;
}

/// Since when runs have been due while none has begun or ended, if that is longer than we tolerate. It catches what no
/// replica can see directly: a master that does nothing, or that may read everything and write nothing.
std::optional<WallTime> findStandstill(const Cluster& cluster, const config::Settings& settings, WallTime now) {
  const WallTime longAgo = after(now, -kTolerated);
  WallTime earliest = now;
  for (const run::Workload& check : cluster.checks.cache().all()) {
    const run::State* state = cluster.states.find(check.meta.key);
    if (check.meta.deleting || (state == nullptr && cluster.states.justLost(check.meta.key))) continue;
    const run::Claim* claim = run::ownClaim(check, state);
    if (state != nullptr && (state->result.at > longAgo || (claim != nullptr && claim->start > longAgo)))
      return std::nullopt;
    std::optional<WallTime> due = run::nextDue(check, state, now);
    if (due == now) due = WallTime();
    if (claim != nullptr && claim->outcome == run::Outcome::Pending) due = claim->deadline;
    if (due) earliest = std::min(earliest, std::max({*due, check.seenAt, run::quietSince(check, state)}));
  }
  if (earliest > longAgo || !settings.only.empty()) return std::nullopt;
  const auto holdsSlot = [](const run::Pod& pod) { return pod.live() && !pod.ending; };
  if (settings.maxConcurrentRuns > 0 && std::ranges::any_of(cluster.pods.cache().all(), holdsSlot)) return std::nullopt;
  return earliest;
}

/// Why checks have stopped, if they have.
std::vector<std::string> findStoppages(const Cluster& cluster, const master::Standing& standing) {
  const Loop& loop = cluster.api.loop();
  if (const Duration silence = cluster.api.sinceContact(); silence >= kTolerated) {
    return {"Kuberhealthy has had no contact with the API server" + since(loop, silence) +
            ", so its results are not current" + because(cluster.api.outage())};
  }
  std::vector<std::string> stoppages;
  if (const Duration vacancy = loop.mono() - standing.changedAt; standing.master.empty() && vacancy >= kTolerated) {
    stoppages.push_back("Kuberhealthy has had no master" + since(loop, vacancy) + ", so no checks run" +
                        because(standing.problem));
  }
  const std::array<const kube::Reflector*, 3> needed = {&cluster.checks.cache(), &cluster.states.cache(),
                                                        &cluster.pods.cache()};
  for (const kube::Reflector* cache : needed) {
    const bool unavailable = cache->settled() && !cache->filled();
    if (unavailable || cache->problemAge() >= kTolerated) {
      stoppages.push_back("Kuberhealthy cannot run checks" + because(cache->problem()));
    }
  }
  return stoppages;
}

void addRows(khstate::Snapshot& snapshot, const run::CachedSource& source, const run::Store& store,
             const run::Pods& pods, const config::Settings& settings, const std::vector<std::string>& namespaces) {
  for (const run::Workload& workload : source.cache().all()) {
    const kube::Key& key = workload.meta.key;
    if (!namespaces.empty() && !std::ranges::binary_search(namespaces, key.ns)) continue;
    if (source.find(key) == nullptr) continue;
    const run::State* state = store.find(key);
    const std::size_t staleAfter = state == nullptr && store.justLost(key) ? 0 : settings.staleAfterIntervals;
    snapshot.rows.push_back(khstate::rowOf(workload, state, pods, staleAfter, snapshot.time));
  }
}

}  // namespace

bool isFilled(const Cluster& cluster, const master::Standing& standing) {
  return standing.known && cluster.checks.cache().settled() && cluster.jobs.cache().settled() &&
         cluster.states.cache().settled() && cluster.pods.cache().settled();
}

khstate::Snapshot takeSnapshot(const Cluster& cluster, const master::Standing& standing,
                               const config::Settings& settings, const std::vector<std::string>& namespaces) {
  khstate::Snapshot snapshot{.time = cluster.api.loop().wall(),
                             .ready = isFilled(cluster, standing),
                             .problems = findStoppages(cluster, standing),
                             .master = standing.master,
                             .metadata = &settings.stateMetadata};
  if (snapshot.ready && snapshot.problems.empty()) {
    if (const std::optional<WallTime> due = findStandstill(cluster, settings, snapshot.time)) {
      snapshot.problems.push_back("Kuberhealthy has started no run, though one has been due since " + formatTime(*due) +
                                  "; see the log of the master, " + standing.master);
    }
  }
  snapshot.running = snapshot.problems.empty();
  if (!snapshot.ready) {
    snapshot.problems.push_back("Kuberhealthy has not read the cluster yet" + because(cluster.api.outage()));
    return snapshot;
  }
  std::vector<std::string> sorted = namespaces;
  std::ranges::sort(sorted);
  addRows(snapshot, cluster.checks, cluster.states, cluster.pods, settings, sorted);
  addRows(snapshot, cluster.jobs, cluster.states, cluster.pods, settings, sorted);
  return snapshot;
}

}  // namespace kh::control
