#pragma once

#include <array>
#include <string>
#include <string_view>

#include "run/model/state.h"

namespace kh::influx {

/// Any text as a tag value that InfluxDB 1 and 2 both read as one value. Cut at 1 KiB.
std::string escapeTag(std::string_view text);

/// v2's two points for a result, each a line with its line break. They carry the result's time, so a repeat is
/// harmless.
std::array<std::string, 2> pointsOf(const kube::Key& key, const run::Result& result);

}  // namespace kh::influx
