#pragma once

#include "metrics/replica_metrics.h"
#include "operator/caches.h"

namespace kh {

/// Counts how long the runs of checks took, as their results are stored by any replica.
class RunDurations : public Immovable {
 public:
  explicit RunDurations(Caches& caches) {
    for (const run::KindCaches& kind : caches.kinds()) {
      if (kind.kind == run::Kind::KhJob) continue;
      subscriptions_.push_back(kind.store.onChange([this, &kind](const run::State* before, const run::State* now) {
        // The first list shows runs that ended before this replica started.
        if (!kind.store.ready() || !run::hasNewResult(before, now)) return;
        const run::Check* check = kind.source.find(now->meta.key);
        if (check != nullptr && !check->annotations.draft) histogram_.Observe(now->result.seconds());
      }));
    }
  }

  [[nodiscard]] prometheus::ClientMetric collect() const { return histogram_.Collect(); }

 private:
  prometheus::Histogram histogram_ = metrics::makeRunDurations();
  std::vector<Handle> subscriptions_;
};

}  // namespace kh
