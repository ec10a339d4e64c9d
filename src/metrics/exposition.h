#pragma once

#include <string>

#include "khstate/snapshot.h"

namespace kh::metrics {

/// Prometheus's text format.
std::string draw(const khstate::Snapshot& snapshot);

}  // namespace kh::metrics
