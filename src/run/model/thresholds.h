#pragma once

#include "run/model/check.h"
#include "run/model/state.h"

namespace kh::run {

/// It has failed as often in a row as its failure threshold, and has not since passed as often as its recovery
/// threshold.
inline bool isConfirmedFailing(const Check& check, const State& state) {
  const RunCounts counts = state.counts();
  const std::int64_t passesNeeded = check.annotations.recoveryThreshold;
  return counts.failuresInARow >= check.annotations.failureThreshold ||
         (state.wasFailing && passesNeeded > 1 && counts.passesInARow < passesNeeded);
}

}  // namespace kh::run
