#pragma once

#include "checks/support/context.h"

namespace kh::checks {

/// Until KH_CHECK_RUN_DEADLINE, if that is set.
std::optional<Duration> timeToDeadline(Context& context);

/// A checker pod's side of a report, with retries. No errors is a pass. Returns the process's exit code.
int report(Context& context, const std::vector<std::string>& errors);

}  // namespace kh::checks
