#pragma once

#include <string>

#include "config/settings.h"
#include "khstate/snapshot.h"
#include "metrics/figures.h"

namespace kh::metrics {

/// Prometheus's text format. docs/metrics.md lists the series.
std::string draw(const khstate::Snapshot& snapshot, const Figures& figures, const config::MetricsSettings& settings);

}  // namespace kh::metrics
