#pragma once

#include "metrics/figures.h"
#include "operator/cluster.h"
#include "run/events.h"

namespace kh::control {

/// Follows results as they are stored, by whichever replica: counts their durations, and says when a check starts or
/// stops failing. Every replica logs that, and the master also writes an Event.
class Announcer : public Pinned {
 public:
  Announcer(Cluster& cluster, run::Events& events, metrics::Figures& figures);

 private:
  void noteResult(const run::Workload& workload, const run::State* before, const run::State& now);

  run::Events& events_;
  metrics::Figures& figures_;
  std::vector<Handle> subscriptions_;
};

}  // namespace kh::control
