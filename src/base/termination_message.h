#pragma once

#include <string_view>

namespace kh {

/// Begins a termination message that holds a report which could not be delivered. The report's JSON follows.
inline constexpr std::string_view kUndeliveredReport = "kuberhealthy-report: ";

}  // namespace kh
