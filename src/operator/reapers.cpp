#include "operator/reapers.h"

#include "run/schedule.h"

namespace kh::control {
namespace {

constexpr Duration kStateSweepInterval = 10s;

}  // namespace

Reapers::Reapers(Cluster& cluster, const config::Settings& settings, const master::Election& election,
                 metrics::Figures& figures)
    : loop_(cluster.api.loop()),
      cluster_(cluster),
      settings_(settings),
      election_(election),
      figures_(figures),
      states_(cluster.states, {&cluster.checks, &cluster.jobs}),
      jobs_(cluster.jobs),
      pods_(
          cluster.pods, [this](const run::Pod& pod) { return isNeeded(pod); }, figures.reapedPods),
      stateTimer_(loop_.after(kStateSweepInterval, [this] { sweepStates(); })),
      podTimer_(loop_.after(settings.reaper.interval, [this] { sweepJobsAndPods(); })) {}

void Reapers::sweepStates() {
  stateTimer_ = loop_.after(kStateSweepInterval, [this] { sweepStates(); });
  if (election_.standing().mayReap) states_.sweep();
}

void Reapers::sweepJobsAndPods() {
  podTimer_ = loop_.after(settings_.reaper.interval, [this] { sweepJobsAndPods(); });
  if (!election_.standing().mayReap) return;
  const MonoTime began = loop_.mono();
  jobs_.sweep(settings_.reaper, loop_.wall());
  pods_.sweep(settings_.reaper, loop_.wall());
  figures_.lastSweep = loop_.mono() - began;
}

bool Reapers::isNeeded(const run::Pod& pod) const {
  if (!cluster_.states.ready() || !cluster_.checks.cache().settled() || !cluster_.jobs.cache().settled()) return true;
  const kube::Key key = pod.workloadKey();
  if (const run::Workload* job = cluster_.jobs.find(key)) return job->phase != run::Phase::Completed;
  const run::Workload* check = cluster_.checks.find(key);
  const run::Claim* claim = check != nullptr ? run::ownClaim(*check, cluster_.states.find(key)) : nullptr;
  return claim != nullptr && claim->uuid == pod.uuid && claim->outcome == run::Outcome::Pending;
}

}  // namespace kh::control
