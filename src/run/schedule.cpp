#include "run/schedule.h"

#include <algorithm>

namespace kh::run {
namespace {

// A cron time is chosen for its hour, so one that was missed by more than this is skipped.
constexpr Duration kCronCatchUp = 1h;

std::chrono::milliseconds stepOf(const Workload& workload) {
  return std::chrono::ceil<std::chrono::milliseconds>(workload.interval);
}

/// What the schedule steps from: our last claim or, in a khstate that v2 left, its LastRun.
std::optional<WallTime> anchorOf(const Workload& workload, const State* state) {
  if (const Claim* claim = ownClaim(workload, state)) return claim->due;
  return state != nullptr && !state->claim && isAbout(workload, *state) ? state->result.at : std::nullopt;
}

/// No cron time before this is due.
WallTime scheduledSince(const Workload& workload, const State* state, WallTime now) {
  const WallTime created = std::min(workload.meta.created, now);
  if (state == nullptr) return created;
  const bool recorded = state->timing == workload.options.timing;
  return std::max(created, credible(recorded ? state->changedAt : workload.seenAt, now).value_or(created));
}

}  // namespace

std::optional<WallTime> credible(std::optional<WallTime> time, WallTime now) {
  return time <= after(now, kLargestSkew) ? time : std::nullopt;
}

bool isAbout(const Workload& workload, const State& state) {
  if (!state.ownerUid().empty()) return state.ownerUid() == workload.meta.uid;
  // v2 names no owner. A check's result may be older than the check, as after a restore, but never a job's.
  return !(workload.runsOnce() || workload.madeAgain) || !state.result.at || state.result.at >= workload.meta.created;
}

State draftFor(const Workload& workload, const State* state) {
  if (state != nullptr && !isAbout(workload, *state)) return inheritedBy(*state, workload.meta.uid);
  return draft(workload.meta.key, state);
}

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
  const std::optional<WallTime> anchor = credible(anchorOf(workload, state), now);
  if (const std::optional<Cron>& cron = workload.options.schedule) {
    const WallTime changed = std::min(scheduledSince(workload, state, now), now);
    return cron->next(std::max({anchor.value_or(WallTime()), changed, after(now, -kCronCatchUp)}));
  }
  return anchor ? *anchor + stepOf(workload) : now;
}

WallTime placeInSchedule(const Workload& workload, const State* state, WallTime now) {
  const std::optional<WallTime> due = nextDue(workload, state, now);
  if (workload.options.schedule || wasEdited(workload, state)) return now;
  if (!due || *due > now) return credible(anchorOf(workload, state), now).value_or(now);
  return now - (now - *due) % stepOf(workload);
}

}  // namespace kh::run
