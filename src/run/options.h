#pragma once

#include "base/loop.h"
#include "run/workload.h"

namespace kh::run {

inline constexpr std::string_view kRunNowAnnotation = "kuberhealthy.io/run-now";

/// A value for that annotation which differs from every earlier one.
std::string newRunNowToken(Loop& loop);
/// The merge patch that asks for one run.
std::string runNowPatch(std::string_view token);

/// An annotation that cannot be used has no effect, and is named among the problems.
Options readOptions(JsonView annotations, Kind kind);

}  // namespace kh::run
