#pragma once

#include <string>

#include "base/lazy_text.h"
#include "config/settings.h"
#include "khstate/snapshot.h"
#include "metrics/figures.h"

namespace kh::metrics {

/// Prometheus's text format. docs/metrics.md lists the series.
/// The snapshot must outlive the text.
LazyText draw(const khstate::Snapshot& snapshot, const Figures& figures, const config::MetricsSettings& settings);

}  // namespace kh::metrics
