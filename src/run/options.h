#pragma once

#include "run/workload.h"

namespace kh::run {

inline constexpr std::string_view kRunNowAnnotation = "kuberhealthy.io/run-now";

/// The merge patch that asks for one run. `token` must differ from every earlier one.
std::string runNowPatch(std::string_view token);

/// An annotation that cannot be used has no effect, and is named among the problems.
Options readOptions(JsonView annotations, Kind kind);

}  // namespace kh::run
