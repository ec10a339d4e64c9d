#include "run/staleness.h"

#include <algorithm>

#include "run/claims.h"
#include "run/schedule.h"
#include "run/v2_stamp.h"

namespace kh::run {
namespace {

// Keeps the arithmetic in range and the cron search short.
constexpr std::size_t kMostMissedDueTimes = 1000;

/// `timing` is a Workload or a FormerTiming.
template <typename Timing>
std::optional<WallTime> afterMissing(const Timing& timing, WallTime time, std::size_t dueTimes) {
  if (dueTimes == 0 || timing.options.suspended) return std::nullopt;
  const auto missed = static_cast<std::int64_t>(std::min(dueTimes, kMostMissedDueTimes));
  if (const std::optional<Cron>& cron = timing.options.schedule) {
    for (std::int64_t count = 0; count < missed; ++count) time = cron->next(time);
  } else {
    time += std::chrono::ceil<std::chrono::milliseconds>(timing.interval) * missed;
  }
  return after(time, timing.timeout);
}

struct Silence {
  WallTime since;
  bool freshStartUsed = false;
  bool wasStale = false;
};

Silence storedSilence(const Workload& workload, const State* state, WallTime now) {
  if (state == nullptr) return {.since = workload.meta.created};
  const WallTime heard = std::max(workload.meta.created, credible(state->result.at, now).value_or(WallTime()));
  if (const std::optional<WallTime> from = credible(state->missedFrom, now)) {
    if (state->stale) return {.since = *from, .wasStale = true};
    return {.since = std::max(heard, *from), .freshStartUsed = *from > heard};
  }
  // A state with no result may have replaced one that was deleted.
  const WallTime stored = state->result.at ? WallTime() : state->meta.created;
  return {.since = std::max({heard, stored, credible(state->changedAt, now).value_or(WallTime())})};
}

/// Adds the changes that no master has stored yet.
Silence silenceOf(const Workload& workload, const State* state, std::size_t dueTimes, WallTime now) {
  if (state != nullptr && !isAbout(workload, *state)) state = nullptr;
  Silence silence = storedSilence(workload, state, now);
  const std::vector<FormerTiming>& formers = workload.formerTimings;
  const std::optional<WallTime> recorded = state != nullptr ? credible(state->changedAt, now) : std::nullopt;
  for (auto former = formers.begin(); former != formers.end() && !silence.wasStale; ++former) {
    if (former->until <= std::max(silence.since, recorded.value_or(WallTime()))) continue;
    const Options& next = former + 1 == formers.end() ? workload.options : (former + 1)->options;
    silence.wasStale = afterMissing(*former, silence.since, dueTimes).value_or(WallTime::max()) < former->until;
    if (silence.wasStale || (silence.freshStartUsed && next.timing == former->options.timing)) continue;
    silence = {.since = former->until, .freshStartUsed = true};
  }
  if (state == nullptr || state->timing == workload.options.timing || !formers.empty() || silence.wasStale) {
    return silence;
  }
  // The timing changed before this replica started. Of the former one, we know only whether it was the interval.
  if (state->timing.empty()) {
    const FormerTiming former{.interval = workload.interval, .timeout = workload.timeout};
    silence.wasStale = afterMissing(former, silence.since, dueTimes).value_or(WallTime::max()) < workload.seenAt;
  }
  if (!silence.wasStale) silence.since = std::max(silence.since, workload.firstSeenAt);
  return silence;
}

}  // namespace

Staleness stalenessOf(const Workload& workload, const State* state, std::size_t missedDueTimes, WallTime now) {
  const Silence silence = silenceOf(workload, state, missedDueTimes, now);
  if (!workload.mayRepeat() || workload.meta.deleting) return {.since = silence.since};
  const std::optional<WallTime> limit = afterMissing(workload, silence.since, missedDueTimes);
  return {.since = silence.since, .staleAt = limit && silence.wasStale ? silence.since : limit};
}

State keepingStaleness(State next, const Workload& workload, const State* state, std::size_t missedDueTimes,
                       WallTime now) {
  const Silence silence = silenceOf(workload, state, missedDueTimes, now);
  next.stale = silence.wasStale || stalenessOf(workload, state, missedDueTimes, now).reachedBy(now);
  const bool changed = next.changedAt != (state != nullptr ? state->changedAt : std::nullopt);
  const bool lost = state != nullptr && state->meta.version == 0;
  if (next.stale || changed || lost) next.missedFrom = silence.since;
  return next;
}

std::optional<WallTime> writeDueAt(const Workload& workload, const State* state, const Pod* pod, WallTime now) {
  if (workload.meta.deleting) return std::nullopt;
  const Claim* claim = ownClaim(workload, state);
  if (claim != nullptr && claim->outcome == Outcome::Pending) {
    const WallTime start = credible(claim->start, now).value_or(WallTime());
    return std::min(closesAt(*state, pod), after(after(start, workload.timeout), kReportGrace));
  }
  if (state != nullptr && isAbout(workload, *state) && isV2Stamp(*state, pod, false)) return state->result.at;
  if (workload.runsOnce()) {
    return claim == nullptr && workload.phase == Phase::New ? std::optional(workload.meta.created) : std::nullopt;
  }
  if (state != nullptr && !isAbout(workload, *state)) state = nullptr;
  const WallTime since = storedSilence(workload, state, now).since;
  const bool unrecorded = (state != nullptr ? state->timing : "") != workload.options.timing ||
                          (!workload.options.suspended && wasEdited(workload, state));
  const WallTime recorded = state != nullptr ? credible(state->changedAt, now).value_or(since) : since;
  // An edit asks for a write of its own, and does not excuse one that was due before.
  for (const FormerTiming& former : workload.formerTimings) {
    if (!unrecorded || former.until <= std::max(since, recorded)) continue;
    const std::optional<WallTime> ended = afterMissing(former, since, 1);
    return std::min(former.until, ended ? after(*ended, -former.timeout) : former.until);
  }
  const std::optional<WallTime> due = nextDue(workload, state, now);
  // A check with nothing to step from is due now, at any time that one asks.
  return due ? std::max(due == now ? WallTime() : *due, since) : due;
}

}  // namespace kh::run
