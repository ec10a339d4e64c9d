#pragma once

#include <functional>
#include <string>
#include <vector>

#include "checks/context.h"

/// A checker pod's side of a run. Both functions return the process's exit code.
namespace kh::checks {

/// Prints the result. With KH_REPORTING_URL it also reports it, and then fails only if it cannot.
int performAndReport(const std::function<void(Context&)>& check);
/// No errors is a pass.
int reportOnly(const std::vector<std::string>& errors);

}  // namespace kh::checks
