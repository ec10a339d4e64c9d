#pragma once

#include <optional>

#include "run/state.h"
#include "run/workload.h"

/// When checks are due. `state` is null where none is stored.
namespace kh::run {

/// Replicas' clocks may differ by seconds. A stored time further ahead than this was written by a wrong clock.
inline constexpr Duration kLargestSkew = 1min;

/// The time, unless it is too far ahead to have come yet.
std::optional<WallTime> credible(std::optional<WallTime> time, WallTime now);

/// False for a state that an earlier workload of the same name has left.
bool isAbout(const Workload& workload, const State& state);
/// The state to write over for this very workload.
State draftFor(const Workload& workload, const State* state);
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

}  // namespace kh::run
