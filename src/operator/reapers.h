#pragma once

#include "healthcheck/finalizers.h"
#include "khjob/reaper.h"
#include "khstate/reaper.h"
#include "masterCalculation/election.h"
#include "metrics/figures.h"
#include "operator/cluster.h"
#include "run/pod_reaper.h"

namespace kh::control {

/// Runs the reapers, each at its interval.
class Reapers : public Pinned {
 public:
  Reapers(Cluster& cluster, const config::Settings& settings, const master::Election& election,
          metrics::Figures& figures);

 private:
  void sweepStates();
  void sweepJobsAndPods();
  [[nodiscard]] bool isNeeded(const run::Pod& pod) const;

  Loop& loop_;
  Cluster& cluster_;
  const config::Settings& settings_;
  const master::Election& election_;
  metrics::Figures& figures_;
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

}  // namespace kh::control
