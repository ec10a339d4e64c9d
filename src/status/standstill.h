#pragma once

#include <optional>
#include <string>
#include <vector>

#include "run/kind_caches.h"
#include "run/model/check.h"
#include "run/model/state.h"
#include "run/pods/pods.h"

namespace kh::status {

class WriteRefusals;

/// Gaps shorter than this are failovers and restarts of the API server, which should page nobody.
inline constexpr Duration kToleratedStoppage = 60s;

/// When the check's next claim or result should be stored, which may be in the future. `pod` is the latest run's pod,
/// or null.
std::optional<WallTime> writeDueAt(const run::Check& check, const run::State* state, const run::Pod* pod, WallTime now);

std::string describeStandstill(WallTime due);

/// The time since which runs have been due, if none has begun or ended for over a minute. This catches what no replica
/// can see directly: a master that does nothing, or that may read everything and write nothing.
/// `refusals` is null for a command.
std::optional<WallTime> findStandstill(const std::vector<run::KindCaches>& kinds, const WriteRefusals* refusals,
                                       WallTime now);

}  // namespace kh::status
