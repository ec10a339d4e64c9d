#pragma once

#include <optional>

#include "run/model/ownership.h"

/// When checks are due. `state` is null where none is stored.
namespace kh::khcheck {

/// The next time that the schedule or a retry asks for, which may have passed. Nothing if it never will.
std::optional<WallTime> nextDue(const run::Check& check, const run::State* state, WallTime now);
/// The Claim::due of a run that starts now. Missed times are skipped, and an extra run does not move the schedule.
WallTime placeInSchedule(const run::Check& check, const run::State* state, WallTime now);

}  // namespace kh::khcheck
