#pragma once

#include "metrics/replica_metrics.h"
#include "operator/caches.h"
#include "run/engine/events.h"

namespace kh {

/// Follows results as they are stored, by whichever replica: counts their durations, and says when a check starts or
/// stops failing. Every replica logs that, and the master also writes an Event. Under `--only`, other checks are
/// passed over.
class TransitionRecorder : public Immovable {
 public:
  TransitionRecorder(Caches& caches, const config::Settings& settings, run::Events& events,
                     std::function<bool()> isMaster);

  [[nodiscard]] prometheus::ClientMetric runDurations() const { return runDurations_.Collect(); }

 private:
  void noteResult(const run::Check& check, const run::State* before, const run::State& now);

  const config::Settings& settings_;
  run::Events& events_;
  std::function<bool()> isMaster_;
  prometheus::Histogram runDurations_ = metrics::makeRunDurations();
  std::vector<Handle> subscriptions_;
};

}  // namespace kh
