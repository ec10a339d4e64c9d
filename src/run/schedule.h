#pragma once

#include <optional>

#include "run/state.h"
#include "run/workload.h"

/// When checks are due. `state` is null where none is stored.
namespace kh::run {

/// Replicas' clocks may differ by seconds. A stored time further ahead than this was written by a wrong clock.
inline constexpr Duration kLargestSkew = 1min;

/// The stored claim, unless it belongs to an earlier workload of the same name.
const Claim* ownClaim(const Workload& workload, const State* state);
/// Whether a run of this workload has been claimed and has no result yet.
bool awaitsResult(const Workload& workload, const State* state);
/// Whether the spec has changed since the last run began.
bool wasEdited(const Workload& workload, const State* state);
/// Whether the `run-now` annotation has a value that has not had its run.
bool wasAskedToRun(const Workload& workload, const State* state);

/// The next time that the schedule asks for, which may have passed. Nothing if it never will.
std::optional<WallTime> nextDue(const Workload& workload, const State* state, WallTime now);
/// The Claim::due of a run that starts now. It passes over missed times, and a run out of turn leaves it in place.
WallTime placeInSchedule(const Workload& workload, const State* state, WallTime now);

/// The latest of the last result, the creation, an edit and a resumption.
WallTime quietSince(const Workload& workload, const State* state);
/// When the check will have missed that many due times, and then its timeout. Nothing if it is exempt.
std::optional<WallTime> staleAt(const Workload& workload, const State* state, std::size_t missedDueTimes);

}  // namespace kh::run
