#include "run/model/v2_stamp.h"

namespace kh::run {
namespace {

// Its clock and the node's may differ, and both are stored in whole seconds.
constexpr Duration kV2ClockDifference = 2s;
// It looks every 5 s for the report, and then for the pod's end.
constexpr Duration kSlowestLastWrite = 30s;

/// v2 stores a run's duration less two pauses of 5 s, so that of a run that came to its end is never negative.
bool wasCutShort(const Result& result) {
  return result.duration() < 0s;
}

/// Ours are whole milliseconds.
bool wasTimedByV2(const Result& result) {
  return result.duration() % 1ms != 0s;
}

/// A run that v2 sees through is written last soon after its pod has ended.
bool followsTermination(const Result& result, const Termination& termination) {
  if (result.ok && !termination.succeeded) return false;
  return termination.finishedAt < after(*result.at, kV2ClockDifference) &&
         result.at < after(termination.finishedAt, kSlowestLastWrite);
}

}  // namespace

bool isV2Stamp(const State& state, const Pod* pod, bool podInterrupted) {
  const Result& result = state.result;
  if (!state.foreignResult || !result.exists()) return false;
  // An execution error has no duration, and a report keeps that of the run before: for a job, none.
  if (result.duration() == 0s) return false;
  if (pod == nullptr) return podInterrupted || wasCutShort(result) || (result.node.empty() && wasTimedByV2(result));
  if (!pod->ownerUid.empty()) return false;
  if (wasCutShort(result)) return true;
  if (result.at < pod->meta.created) return false;
  // A master that is stopping can no longer look up the node.
  return result.node.empty() || podInterrupted || !pod->termination || !followsTermination(result, *pod->termination);
}

bool standsMeanwhile(const Result& stamp, const Check& check) {
  return !stamp.ok && !check.runsOnce();
}

}  // namespace kh::run
