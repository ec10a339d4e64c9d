#pragma once

#include <map>

#include "run/model/measurements.h"

namespace kh::cli {

/// Checks are keyed by the name to show. Checks with a failing target come first.
void printMeasurements(const std::multimap<std::string, run::SharedMeasurements>& checks, bool allTargets);

}  // namespace kh::cli
