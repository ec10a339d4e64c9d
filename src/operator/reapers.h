#pragma once

#include "healthcheck/finalizers.h"
#include "khjob/reaper.h"
#include "khstate/reaper.h"
#include "masterCalculation/election.h"
#include "metrics/replica_metrics.h"
#include "operator/caches.h"
#include "run/pods/reaper.h"
#include "webhook/notifier.h"

namespace kh {

/// Runs the reapers, each at its interval.
class Reapers : public Immovable {
 public:
  Reapers(Caches& caches, const config::Settings& settings, const master::Election& election,
          webhook::Notifier& notifier, metrics::ReplicaMetrics& metrics);

 private:
  void sweepStates();
  void sweepJobsAndPods();
  [[nodiscard]] bool isNeeded(const run::Pod& pod) const;

  Loop& loop_;
  Caches& caches_;
  const config::Settings& settings_;
  const master::Election& election_;
  metrics::ReplicaMetrics& metrics_;
  khstate::Reaper states_;
  khjob::Reaper jobs_;
  run::PodReaper pods_;
  run::PodReaper healthCheckPods_;
  healthcheck::Finalizers finalizers_;
  Handle deletions_;
  Handle finalizerTimer_;
  Handle stateTimer_;
  Handle podTimer_;
};

}  // namespace kh
