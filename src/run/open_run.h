#pragma once

#include <string_view>

#include "run/decide.h"

namespace kh::run {

/// Time that passes before its pod exists is not the check's. After this much, its timeout starts again.
Duration toleratedDelay(const Workload& workload);

/// The next step for a claim that has no result yet.
Action superviseOpenRun(const Facts& facts);

/// Stores that the pod was deleted, unless its workload or its namespace is going with it.
Action failDeletedRun(const Facts& facts, std::string_view detail);

}  // namespace kh::run
