#pragma once

#include "run/workload.h"

namespace kh::run {

inline constexpr std::string_view kRunNowAnnotation = "kuberhealthy.io/run-now";

/// An annotation that cannot be used has no effect, and is named among the problems.
Options readOptions(JsonView annotations, Kind kind);

}  // namespace kh::run
