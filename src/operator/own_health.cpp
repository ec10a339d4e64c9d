#include "operator/own_health.h"

#include "status/standstill.h"

namespace kh {
namespace {

using status::kToleratedStoppage;

// Longer than a watch lasts, so it is not mere quiet.
constexpr Duration kSuspiciousSilence = 30s;

std::string because(const std::string& reason) {
  return reason.empty() ? "" : ": " + reason;
}

std::string since(const Loop& loop, Duration ago) {
  return " since " + formatTime(std::chrono::round<std::chrono::seconds>(after(loop.wall(), -ago)));
}

std::string describeSilence(const kube::Api& api) {
  return "Kuberhealthy has had no contact with the API server" + since(api.loop(), api.health().sinceContact()) +
         ", so its results are not current" + because(api.health().outage());
}

/// The caches without which some checks cannot run. A cluster that came from v3 has HealthChecks and none of v2's
/// kinds.
std::vector<const kube::Reflector*> neededCaches(const Caches& caches) {
  const kube::Reflector* checks = &caches.checks.cache();
  const kube::Reflector* states = &caches.states.cache();
  if (!caches.healthChecks.ready()) return {checks, states, &caches.pods.cache()};
  const kube::Reflector* healthChecks = &caches.healthChecks.cache();
  const kube::Reflector* theirPods = &caches.healthCheckPods.cache();
  constexpr auto kAbsent = kube::Reflector::Access::NoSuchResource;
  if (checks->access() == kAbsent && states->access() == kAbsent) return {healthChecks, theirPods};
  return {checks, states, &caches.pods.cache(), healthChecks, theirPods};
}

/// It was refused from the start, or has not been followed for long.
bool isLost(const kube::Reflector& cache) {
  return (cache.syncedOrUnavailable() && !cache.hasSynced()) || cache.problemAge() >= kToleratedStoppage;
}

/// Why checks have stopped, if they have.
std::vector<std::string> findStoppages(const Caches& caches, const master::ElectionState& election) {
  const Loop& loop = caches.api.loop();
  if (caches.api.health().sinceContact() >= kToleratedStoppage) return {describeSilence(caches.api)};
  std::vector<std::string> stoppages;
  if (const Duration vacancy = loop.mono() - election.changedAt;
      election.master.empty() && vacancy >= kToleratedStoppage) {
    stoppages.push_back("Kuberhealthy has had no master" + since(loop, vacancy) + ", so no checks run" +
                        because(election.problem));
  }
  for (const kube::Reflector* cache : neededCaches(caches)) {
    if (isLost(*cache)) stoppages.push_back("Kuberhealthy cannot run checks" + because(cache->problem()));
  }
  return stoppages;
}

/// Whether the cluster may hold checks of this kind that are ours to run.
bool isExpected(const run::KindCaches& kind, const config::Settings& settings) {
  const kube::Reflector& cache = kind.source.reflector();
  // v2's ClusterRole has no HealthChecks, and that is no fault unless they were asked for.
  if (kind.kind == run::Kind::HealthCheck) return settings.expectHealthChecks || cache.hasSynced();
  return cache.access() != kube::Reflector::Access::NoSuchResource;
}

void addUnreadKinds(status::Snapshot& snapshot, const Caches& caches, const config::Settings& settings) {
  for (const run::KindCaches& kind : caches.kinds()) {
    if (snapshot.kind.value_or(kind.kind) != kind.kind || !isExpected(kind, settings)) continue;
    const kube::Reflector& cache = kind.source.reflector();
    if (isLost(cache)) {
      snapshot.blindSpots.push_back("Kuberhealthy does not know all its checks" + because(cache.problem()));
    } else if (cache.access() == kube::Reflector::Access::Forbidden) {
      // An API server that is starting may refuse for a moment.
      snapshot.warnings.push_back("Results may be out of date" + because(cache.problem()));
    }
  }
}

}  // namespace

bool hasSynced(const Caches& caches, const master::ElectionState& election) {
  return election.known && caches.syncedOrUnavailable();
}

status::Snapshot withOwnHealth(status::Snapshot snapshot, const Caches& caches, const master::ElectionState& election,
                               const config::Settings& settings) {
  const kube::ServerHealth& health = caches.api.health();
  snapshot.ready = hasSynced(caches, election);
  snapshot.problems = findStoppages(caches, election);
  snapshot.warnings = settings.webhookWarnings;
  if (snapshot.problems.empty()) addUnreadKinds(snapshot, caches, settings);
  snapshot.master = election.master;
  if (snapshot.standstillSince && snapshot.ready && snapshot.problems.empty() && settings.only.empty() &&
      (settings.maxConcurrentRuns == 0 || !caches.hasPodUnderWay())) {
    snapshot.problems.push_back(health.sinceContact() >= kSuspiciousSilence
                                    ? describeSilence(caches.api)
                                    : status::describeStandstill(*snapshot.standstillSince) +
                                          "; see the log of the master, " + election.master);
  }
  snapshot.running = snapshot.problems.empty();
  if (!snapshot.ready) {
    snapshot.rows.clear();
    snapshot.problems.push_back("Kuberhealthy has not read the cluster yet" + because(health.outage()));
  }
  return snapshot;
}

}  // namespace kh
