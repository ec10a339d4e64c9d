#pragma once

#include "metrics/page.h"
#include "status/snapshot.h"

namespace kh::metrics {

/// The numbers and targets that checks and jobs have reported. The snapshot must outlive the page.
void addMeasurements(Page& page, const status::Snapshot& snapshot);
/// At most so many bytes does that add.
std::size_t measurementBytes(const status::Snapshot& snapshot);

}  // namespace kh::metrics
