#pragma once

#include <optional>

#include "run/model/ownership.h"

/// When checks are due. `state` is null where none is stored.
namespace kh::khcheck {

/// The next time that the schedule or a retry asks for, which may have passed. Nothing if it never will.
std::optional<WallTime> nextDue(const run::Check& check, const run::State* state, WallTime now);
/// The Claim::due of a run that starts now. It passes over missed times, and a run out of turn leaves it in place.
WallTime placeInSchedule(const run::Check& check, const run::State* state, WallTime now);

}  // namespace kh::khcheck
