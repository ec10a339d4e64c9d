#pragma once

#include <optional>

#include "run/pod.h"
#include "run/state.h"
#include "run/workload.h"

/// When a check has gone too long without a result. `state` is null where none is stored.
namespace kh::run {

struct Staleness {
  /// Runs count as missed from the last result or the creation. A check that is not stale gets a fresh start from a new
  /// schedule, from a resumption, and once for each result from a new interval or timeout.
  WallTime since;
  /// When the check will have missed that many due times, and then its timeout. Nothing if it is exempt.
  std::optional<WallTime> staleAt;

  [[nodiscard]] bool reachedBy(WallTime now) const { return staleAt && now > *staleAt; }
};

Staleness stalenessOf(const Workload& workload, const State* state, std::size_t missedDueTimes, WallTime now);

/// Puts that into a state that brings no result, so that storing it quiets nothing.
State keepingStaleness(State next, const Workload& workload, const State* state, std::size_t missedDueTimes,
                       WallTime now);

/// Since when a claim or a result should have been stored, which may be still to come. `pod` is the latest run's, if
/// any.
std::optional<WallTime> writeDueAt(const Workload& workload, const State* state, const Pod* pod, WallTime now);

}  // namespace kh::run
