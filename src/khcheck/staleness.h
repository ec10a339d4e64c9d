#pragma once

#include <optional>

#include "run/model/check.h"
#include "run/model/state.h"

/// When a check has gone too long without a result. `state` is null where none is stored.
namespace kh::khcheck {

struct Staleness {
  /// Runs count as missed from the last result or the creation. A check that is not stale gets a fresh start from a new
  /// schedule, from a resumption, and once for each result from a new interval or timeout.
  WallTime since;
  /// When the check will have missed that many due times, and then its timeout. Nothing if it is exempt.
  std::optional<WallTime> staleAt;

  [[nodiscard]] bool reachedBy(WallTime now) const { return staleAt && now > *staleAt; }
};

Staleness stalenessOf(const run::Check& check, const run::State* state, std::size_t missedDueTimes, WallTime now);

/// Writes the check's staleness into a state that brings no result, so that storing that state does not reset it.
run::State keepingStaleness(run::State next, const run::Check& check, const run::State* state,
                            std::size_t missedDueTimes, WallTime now);

/// For a check with no open run: since when its next write has been due, which may be still to come.
std::optional<WallTime> dueSince(const run::Check& check, const run::State* state, WallTime now);

}  // namespace kh::khcheck
