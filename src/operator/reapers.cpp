#include "operator/reapers.h"

#include "run/schedule.h"

namespace kh::control {
namespace {

constexpr Duration kStateSweepInterval = 10s;

bool awaitsVerdict(const run::Pod& pod, const run::Source& source, const run::Store& store) {
  const run::Workload* check = source.find(pod.workloadKey());
  const run::State* state = store.find(pod.workloadKey());
  return check != nullptr && run::awaitsResult(*check, state) && state->claim->uuid == pod.uuid;
}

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
      healthCheckPods_(
          cluster.healthCheckPods,
          [&cluster](const run::Pod& pod) { return awaitsVerdict(pod, cluster.healthChecks, cluster.statuses); },
          figures.reapedPods),
      finalizers_(cluster.healthChecks),
      // `kubectl delete` waits for the finalizer, so it does not have to wait for a sweep too.
      deletions_(cluster.healthChecks.cache().onChange(
          [this](const healthcheck::HealthCheck*, const healthcheck::HealthCheck* now) {
            if (now == nullptr || now->finalizers.empty() || !election_.standing().mayReap) return;
            finalizerTimer_ = loop_.after(0s, [this] { finalizers_.sweep(); });
          })),
      stateTimer_(loop_.after(kStateSweepInterval, [this] { sweepStates(); })),
      podTimer_(loop_.after(settings.reaper.interval, [this] { sweepJobsAndPods(); })) {}

void Reapers::sweepStates() {
  stateTimer_ = loop_.after(kStateSweepInterval, [this] { sweepStates(); });
  if (!election_.standing().mayReap) return;
  states_.sweep();
  finalizers_.sweep();
}

void Reapers::sweepJobsAndPods() {
  podTimer_ = loop_.after(settings_.reaper.interval, [this] { sweepJobsAndPods(); });
  if (!election_.standing().mayReap) return;
  const MonoTime began = loop_.mono();
  jobs_.sweep(settings_.reaper, loop_.wall());
  pods_.sweep(settings_.reaper, loop_.wall());
  if (cluster_.statuses.current()) healthCheckPods_.sweep(healthcheck::reaperSettings(settings_.reaper), loop_.wall());
  figures_.lastSweep = loop_.mono() - began;
}

bool Reapers::isNeeded(const run::Pod& pod) const {
  if (!cluster_.states.ready() || !cluster_.checks.cache().settled() || !cluster_.jobs.cache().settled()) return true;
  const kube::Key key = pod.workloadKey();
  if (const run::Workload* job = cluster_.jobs.find(key)) {
    return job->phase != run::Phase::Completed || awaitsVerdict(pod, cluster_.jobs, cluster_.states);
  }
  return awaitsVerdict(pod, cluster_.checks, cluster_.states);
}

}  // namespace kh::control
