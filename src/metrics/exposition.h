#pragma once

#include <string>

#include "config/settings.h"
#include "metrics/replica_metrics.h"
#include "status/snapshot.h"

namespace kh::metrics {

/// Prometheus's text format. docs/metrics.md lists the series.
std::string draw(const status::Snapshot& snapshot, const ReplicaMetrics& replica,
                 const config::MetricsSettings& settings);

}  // namespace kh::metrics
