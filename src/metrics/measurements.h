#pragma once

#include "metrics/page.h"
#include "status/snapshot.h"

namespace kh::metrics {

/// The numbers and targets that checks and jobs have reported, cut to status::kMeasurementBudget.
void addMeasurements(Page& page, const status::Snapshot& snapshot);

}  // namespace kh::metrics
