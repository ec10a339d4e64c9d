#include "operator/overview.h"

#include <algorithm>

#include "run/schedule.h"

namespace kh::control {
namespace {

// Shorter gaps are failovers and restarts of the API server, which should page nobody.
constexpr Duration kTolerated = 60s;
// Longer than a watch lasts, so it is not mere quiet.
constexpr Duration kSuspiciousSilence = 30s;

std::string because(const std::string& reason) {
  return reason.empty() ? "" : ": " + reason;
}

std::string since(const Loop& loop, Duration ago) {
  return " since " + formatTime(std::chrono::round<std::chrono::seconds>(after(loop.wall(), -ago)));
}

std::string describeSilence(const kube::Api& api) {
  return "Kuberhealthy has had no contact with the API server" + since(api.loop(), api.sinceContact()) +
         ", so its results are not current" + because(api.outage());
}

std::string describeStandstill(WallTime due) {
  return "Kuberhealthy has started no run, though one has been due since " + formatTime(due);
}

std::optional<WallTime> owedSince(const run::Workload& check, const run::State* state, WallTime now) {
  std::optional<WallTime> due = run::nextDue(check, state, now);
  if (due == now) due = WallTime();
  if (run::awaitsResult(check, state)) due = state->claim->deadline;
  return due ? std::max(*due, run::quietSince(check, state)) : due;
}

/// Since when runs have been due while none has begun or ended, if that is longer than we tolerate. It catches what no
/// replica can see directly: a master that does nothing, or that may read everything and write nothing.
/// A replica counts only from when it saw each check, as it may itself be the master that has just started.
std::optional<WallTime> findStandstill(const Cluster& cluster, WallTime now, bool asReplica) {
  const WallTime longAgo = after(now, -kTolerated);
  WallTime earliest = now;
  bool active = false;
  for (const run::Family& family : cluster.families()) {
    if (family.kind == run::Kind::Job) continue;
    family.source.forEach([&](const run::Workload& check) {
      if (active || check.meta.deleting) return;
      const run::State* state = family.store.find(check.meta.key);
      if (state == nullptr && family.store.justLost(check.meta.key)) return;
      const run::Claim* claim = run::ownClaim(check, state);
      active = state != nullptr && (state->result.at > longAgo || (claim != nullptr && claim->start > longAgo));
      if (const auto owed = owedSince(check, state, now)) {
        earliest = std::min(earliest, asReplica ? std::max(*owed, check.seenAt) : *owed);
      }
    });
  }
  return active || earliest > longAgo ? std::nullopt : std::optional(earliest);
}

/// The caches without which some checks cannot run. A cluster that came from v3 has HealthChecks and none of v2's
/// kinds.
std::vector<const kube::Reflector*> neededCaches(const Cluster& cluster) {
  const kube::Reflector* checks = &cluster.checks.cache();
  const kube::Reflector* states = &cluster.states.cache();
  if (!cluster.healthChecks.ready()) return {checks, states, &cluster.pods.cache()};
  const kube::Reflector* healthChecks = &cluster.healthChecks.cache();
  const kube::Reflector* theirPods = &cluster.healthCheckPods.cache();
  constexpr auto kAbsent = kube::Reflector::Access::NoSuchResource;
  if (checks->access() == kAbsent && states->access() == kAbsent) return {healthChecks, theirPods};
  return {checks, states, &cluster.pods.cache(), healthChecks, theirPods};
}

/// Why checks have stopped, if they have.
std::vector<std::string> findStoppages(const Cluster& cluster, const master::Standing& standing) {
  const Loop& loop = cluster.api.loop();
  if (cluster.api.sinceContact() >= kTolerated) return {describeSilence(cluster.api)};
  std::vector<std::string> stoppages;
  if (const Duration vacancy = loop.mono() - standing.changedAt; standing.master.empty() && vacancy >= kTolerated) {
    stoppages.push_back("Kuberhealthy has had no master" + since(loop, vacancy) + ", so no checks run" +
                        because(standing.problem));
  }
  for (const kube::Reflector* cache : neededCaches(cluster)) {
    const bool unavailable = cache->settled() && !cache->filled();
    if (unavailable || cache->problemAge() >= kTolerated) {
      stoppages.push_back("Kuberhealthy cannot run checks" + because(cache->problem()));
    }
  }
  return stoppages;
}

void addRows(khstate::Snapshot& snapshot, const Cluster& cluster, const config::Settings& settings,
             std::vector<std::string> namespaces) {
  std::ranges::sort(namespaces);
  for (const run::Family& family : cluster.families()) {
    family.source.forEach([&](const run::Workload& workload) {
      const kube::Key& key = workload.meta.key;
      if (!namespaces.empty() && !std::ranges::binary_search(namespaces, key.ns)) return;
      const run::State* state = family.store.find(key);
      const std::size_t staleAfter = state == nullptr && family.store.justLost(key) ? 0 : settings.staleAfterIntervals;
      snapshot.rows.push_back(khstate::rowOf(workload, state, family.pods, staleAfter, snapshot.time));
    });
  }
}

}  // namespace

bool isFilled(const Cluster& cluster, const master::Standing& standing) {
  return standing.known && cluster.settled();
}

khstate::Snapshot takeSnapshot(const Cluster& cluster, const master::Standing& standing,
                               const config::Settings& settings, const std::vector<std::string>& namespaces) {
  khstate::Snapshot snapshot{.time = cluster.api.loop().wall(),
                             .ready = isFilled(cluster, standing),
                             .problems = findStoppages(cluster, standing),
                             .master = standing.master,
                             .metadata = &settings.stateMetadata};
  if (snapshot.ready && snapshot.problems.empty() && settings.only.empty()) {
    const std::optional<WallTime> due = findStandstill(cluster, snapshot.time, true);
    if (due && (settings.maxConcurrentRuns == 0 || !cluster.hasPodUnderWay())) {
      snapshot.problems.push_back(cluster.api.sinceContact() >= kSuspiciousSilence
                                      ? describeSilence(cluster.api)
                                      : describeStandstill(*due) + "; see the log of the master, " + standing.master);
    }
  }
  snapshot.running = snapshot.problems.empty();
  if (snapshot.ready) {
    addRows(snapshot, cluster, settings, namespaces);
  } else {
    snapshot.problems.push_back("Kuberhealthy has not read the cluster yet" + because(cluster.api.outage()));
  }
  return snapshot;
}

khstate::Snapshot takeVisitorsSnapshot(const Cluster& cluster, const config::Settings& settings,
                                       const std::vector<std::string>& namespaces) {
  khstate::Snapshot snapshot{.time = cluster.api.loop().wall(), .ready = true, .metadata = &settings.stateMetadata};
  // With a pod under way, the operator may be holding runs back by a limit that we do not know.
  if (const auto due = findStandstill(cluster, snapshot.time, false); due && !cluster.hasPodUnderWay()) {
    snapshot.problems.push_back(describeStandstill(*due));
  }
  addRows(snapshot, cluster, settings, namespaces);
  return snapshot;
}

}  // namespace kh::control
