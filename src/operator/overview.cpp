#include "operator/overview.h"

#include <algorithm>

#include "run/schedule.h"
#include "run/staleness.h"

namespace kh::control {
namespace {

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

std::string describeStandstill(WallTime due) {
  return "Kuberhealthy has started no run, though one has been due since " + formatTime(due);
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
  if (cluster.api.health().sinceContact() >= kToleratedStoppage) return {describeSilence(cluster.api)};
  std::vector<std::string> stoppages;
  if (const Duration vacancy = loop.mono() - standing.changedAt;
      standing.master.empty() && vacancy >= kToleratedStoppage) {
    stoppages.push_back("Kuberhealthy has had no master" + since(loop, vacancy) + ", so no checks run" +
                        because(standing.problem));
  }
  for (const kube::Reflector* cache : neededCaches(cluster)) {
    const bool unavailable = cache->settled() && !cache->filled();
    if (unavailable || cache->problemAge() >= kToleratedStoppage) {
      stoppages.push_back("Kuberhealthy cannot run checks" + because(cache->problem()));
    }
  }
  return stoppages;
}

std::vector<std::string> podNames(std::vector<const run::Pod*> pods) {
  std::ranges::sort(pods, std::greater(), [](const run::Pod* pod) { return pod->meta.created; });
  std::vector<std::string> names;
  names.reserve(pods.size());
  for (const run::Pod* pod : pods) names.push_back(pod->meta.key.name);
  return names;
}

}  // namespace

bool isFilled(const Cluster& cluster, const master::Standing& standing) {
  return standing.known && cluster.settled();
}

SnapshotBuilder::SnapshotBuilder(const Cluster& cluster, const config::Settings& settings,
                                 const run::WriteRefusals* refusals, khstate::Filter filter)
    : cluster_(cluster),
      settings_(settings),
      refusals_(refusals),
      filter_(std::move(filter)),
      snapshot_{.time = cluster.api.loop().wall(), .ready = cluster.settled(), .metadata = settings.stateMetadata},
      standstill_(snapshot_.time) {
  std::ranges::sort(filter_.namespaces);
}

bool SnapshotBuilder::advance(std::size_t workloads) {
  while (workloads > 0 && family_ < cluster_.families().size()) {
    const run::Family& family = cluster_.families()[family_];
    auto next = family.source.nextAfter(last_, workloads);
    workloads -= next.size();
    last_ = workloads > 0 ? kube::Key() : next.back()->meta.key;
    if (workloads > 0) ++family_;
    for (auto& workload : next) add(family, std::move(workload));
  }
  return family_ == cluster_.families().size();
}

void SnapshotBuilder::add(const run::Family& family, std::shared_ptr<const run::Workload> workload) {
  const kube::Key& key = workload->meta.key;
  const bool wanted = (filter_.namespaces.empty() || std::ranges::binary_search(filter_.namespaces, key.ns)) &&
                      (filter_.name.empty() || filter_.name == key.name);
  if (!wanted && standstill_.isRuledOut()) return;
  const auto state = family.store.lastKnown(key);
  const std::string_view refusal = refusals_ != nullptr ? refusals_->reasonFor(*workload, state.get()) : "";
  if (!standstill_.isRuledOut()) standstill_.consider(*workload, state.get(), family.pods, !refusal.empty());
  if (!wanted) return;
  snapshot_.rows.push_back(
      khstate::rowOf(std::move(workload), state, family.pods, settings_.staleAfterIntervals, snapshot_.time, refusal));
  khstate::Row& row = snapshot_.rows.back();
  if (filter_.withUuids) row.uuid = khstate::harmlessUuid(*row.state, family.pods, snapshot_.time);
  if (filter_.withPodNames) row.podNames = podNames(family.pods.of(key));
}

khstate::Snapshot SnapshotBuilder::finishAsReplica(const master::Standing& standing) {
  advance();
  const kube::ServerHealth& health = cluster_.api.health();
  snapshot_.ready = snapshot_.ready && isFilled(cluster_, standing);
  snapshot_.problems = findStoppages(cluster_, standing);
  snapshot_.master = standing.master;
  const std::optional<WallTime> due = standstill_.since();
  if (due && snapshot_.ready && snapshot_.problems.empty() && settings_.only.empty() &&
      (settings_.maxConcurrentRuns == 0 || !cluster_.hasPodUnderWay())) {
    snapshot_.problems.push_back(health.sinceContact() >= kSuspiciousSilence
                                     ? describeSilence(cluster_.api)
                                     : describeStandstill(*due) + "; see the log of the master, " + standing.master);
  }
  snapshot_.running = snapshot_.problems.empty();
  if (!snapshot_.ready) {
    snapshot_.rows.clear();
    snapshot_.problems.push_back("Kuberhealthy has not read the cluster yet" + because(health.outage()));
  }
  return std::move(snapshot_);
}

khstate::Snapshot SnapshotBuilder::finishAsCommand() {
  advance();
  // With a pod under way, the operator may be holding runs back by a limit that we do not know.
  if (const auto due = standstill_.since(); due && !cluster_.hasPodUnderWay())
    snapshot_.problems.push_back(describeStandstill(*due));
  // We cannot ask, as a replica does, whether its state may be written.
  for (khstate::Row& row : snapshot_.rows) {
    if (row.visible || row.state->claim) continue;
    const WallTime due =
        run::writeDueAt(*row.workload, row.state.get(), nullptr, snapshot_.time).value_or(snapshot_.time);
    if (due > after(snapshot_.time, -kToleratedStoppage)) continue;
    row.addedErrors.push_back(row.workload->label() + " has not started, though it has been due since " +
                              formatTime(due));
    row.visible = true;
    row.ok = false;
  }
  return std::move(snapshot_);
}

}  // namespace kh::control
