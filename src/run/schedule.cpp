#include "run/schedule.h"

#include <algorithm>

namespace kh::run {
namespace {

// A cron time is chosen for its hour, so one that was missed by more than this is skipped.
constexpr Duration kCronCatchUp = 1h;
// Keeps the arithmetic in range and the cron search short.
constexpr std::size_t kMostMissedDueTimes = 1000;

std::chrono::milliseconds stepOf(const Workload& workload) {
  return std::chrono::ceil<std::chrono::milliseconds>(workload.interval);
}

/// What the schedule steps from: our last claim or, in a khstate that v2 left, its LastRun.
std::optional<WallTime> anchorOf(const Workload& workload, const State* state) {
  if (const Claim* claim = ownClaim(workload, state)) return claim->due;
  return state != nullptr && !state->claim ? state->result.at : std::nullopt;
}

std::optional<WallTime> credibleAnchor(const Workload& workload, const State* state, WallTime now) {
  const std::optional<WallTime> anchor = anchorOf(workload, state);
  return anchor && *anchor <= after(now, kLargestSkew) ? anchor : std::nullopt;
}

WallTime lastChange(const Workload& workload, const State* state) {
  WallTime latest = std::max(workload.meta.created, workload.editedAt.value_or(WallTime()));
  if (state == nullptr) return latest;
  latest = std::max(latest, state->changedAt.value_or(WallTime()));
  const bool unrecorded = state->timing != workload.options.timing || wasEdited(workload, state);
  return unrecorded ? std::max(latest, workload.seenAt) : latest;
}

}  // namespace

const Claim* ownClaim(const Workload& workload, const State* state) {
  return state != nullptr && state->claim && state->claim->ownerUid == workload.meta.uid ? &*state->claim : nullptr;
}

bool awaitsResult(const Workload& workload, const State* state) {
  const Claim* claim = ownClaim(workload, state);
  return claim != nullptr && claim->outcome == Outcome::Pending;
}

bool wasEdited(const Workload& workload, const State* state) {
  if (!workload.mayRepeat()) return false;
  if (const Claim* claim = ownClaim(workload, state)) return claim->specHash != workload.specHash;
  return workload.editedAt && state != nullptr && state->result.at && *workload.editedAt > *state->result.at;
}

bool wasAskedToRun(const Workload& workload, const State* state) {
  return !workload.options.runNow.empty() && (state == nullptr || state->runNow != workload.options.runNow);
}

std::optional<WallTime> nextDue(const Workload& workload, const State* state, WallTime now) {
  if (workload.runsOnce() || workload.options.suspended) return std::nullopt;
  if (workload.singleRun && anchorOf(workload, state)) return std::nullopt;
  const std::optional<WallTime> anchor = credibleAnchor(workload, state, now);
  if (const std::optional<Cron>& cron = workload.options.schedule) {
    const WallTime changed = std::min(lastChange(workload, state), now);
    return cron->next(std::max({anchor.value_or(WallTime()), changed, after(now, -kCronCatchUp)}));
  }
  return anchor ? *anchor + stepOf(workload) : now;
}

WallTime placeInSchedule(const Workload& workload, const State* state, WallTime now) {
  const std::optional<WallTime> due = nextDue(workload, state, now);
  if (workload.options.schedule || wasEdited(workload, state)) return now;
  if (!due || *due > now) return credibleAnchor(workload, state, now).value_or(now);
  return now - (now - *due) % stepOf(workload);
}

WallTime quietSince(const Workload& workload, const State* state) {
  // A state with no result may have replaced one that was deleted.
  const WallTime result = state != nullptr ? state->result.at.value_or(state->meta.created) : WallTime();
  return std::max(result, lastChange(workload, state));
}

std::optional<WallTime> staleAt(const Workload& workload, const State* state, std::size_t missedDueTimes) {
  if (missedDueTimes == 0 || !workload.mayRepeat() || workload.options.suspended) return std::nullopt;
  const auto missed = static_cast<std::int64_t>(std::min(missedDueTimes, kMostMissedDueTimes));
  WallTime time = quietSince(workload, state);
  if (const std::optional<Cron>& cron = workload.options.schedule) {
    for (std::int64_t count = 0; count < missed; ++count) time = cron->next(time);
  } else {
    time += stepOf(workload) * missed;
  }
  return after(time, workload.timeout);
}

}  // namespace kh::run
