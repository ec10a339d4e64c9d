#pragma once

#include <prometheus/histogram.h>

#include <optional>

#include "kube/api.h"
#include "run/pods/reaper.h"
#include "status/delivery_counts.h"

namespace kh::metrics {

/// A histogram of how long runs took, in seconds.
inline prometheus::Histogram makeRunDurations() {
  return prometheus::Histogram(
      prometheus::Histogram::BucketBoundaries{0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600, 1800});
}

/// What a replica has to say about itself.
struct ReplicaMetrics {
  bool isMaster = false;
  WallTime masterChangedAt;
  std::optional<Duration> takeover;
  /// These three maps are keyed by namespace.
  std::map<std::string, std::size_t> waitingRuns;
  std::map<std::string, std::size_t> backingOff;
  std::map<std::string, kube::NamespaceLoad> apiLoads;
  std::size_t apiInFlightLimit = 0;
  Duration lastDecision{};
  Duration lastSweep{};
  run::ReapCounts reapedPods{};
  prometheus::ClientMetric runDurations = makeRunDurations().Collect();
  kube::Api::Counts apiRequests;
  status::DeliveryCounts influx;
  /// One entry for each webhook, in the order of the settings.
  std::vector<status::DeliveryCounts> webhooks;
};

}  // namespace kh::metrics
