#include "run/model/state.h"

#include <algorithm>

namespace kh::run {

Duration Result::duration() const {
  // Some of v2's khstates have it in quotes.
  std::string text = runDuration;
  std::erase_if(text, [](char character) { return character == '"' || character == '\''; });
  return parseDuration(text).value_or(0s);
}

RunCounts State::counts() const {
  RunCounts total = earlier;
  if (!result.exists()) return total;
  if (result.ok) {
    ++total.successes;
    total.failuresInARow = 0;
    total.failingSince.reset();
    total.lastSuccess = result.at;
  } else {
    ++total.failures;
    ++total.failuresInARow;
    total.lastFailure = result.at;
    if (!total.failingSince) total.failingSince = result.at;
  }
  return total;
}

History State::history() const {
  History all(earlierRuns);
  if (!result.exists() || !result.at) return all;
  const PastRun::Kind failure = result.executionError ? PastRun::Kind::NotMade : PastRun::Kind::Failed;
  all.add({.ended = std::chrono::floor<std::chrono::seconds>(*result.at),
           .took = std::chrono::floor<std::chrono::milliseconds>(std::max<Duration>(result.duration(), 0s)),
           .kind = result.ok ? PastRun::Kind::Passed : failure});
  return all;
}

bool hasNewResult(const State* before, const State* now) {
  if (now == nullptr || !now->result.exists() || !now->result.at) return false;
  if (before == nullptr || !before->result.at) return true;
  // To the second: a result's time loses its fraction if the record is erased.
  return unixSeconds(*before->result.at) != unixSeconds(*now->result.at) ||
         before->result.runDuration != now->result.runDuration || before->result.errors != now->result.errors ||
         before->earlier.successes + before->earlier.failures < now->earlier.successes + now->earlier.failures;
}

State draft(const kube::Key& key, const State* stored) {
  return stored != nullptr ? *stored : State{.meta = {.key = key}};
}

State withResult(State state, Result result) {
  if (!state.claim || state.claim->outcome == Outcome::Pending) {
    state.earlier = state.counts();
    state.earlierRuns = state.history().str();
  }
  if (state.claim) state.claim->outcome = result.executionError ? Outcome::ExecutionError : Outcome::Reported;
  state.result = std::move(result);
  state.foreignResult = false;
  state.missedFrom.reset();
  state.stale = false;
  return state;
}

State inheritedBy(const State& state, const std::string& ownerUid) {
  const RunCounts counts = state.counts();
  return {.meta = state.meta,
          .uuid = state.uuid,
          .owner = ownerUid,
          .earlier = {.successes = counts.successes, .failures = counts.failures},
          .runNow = state.runNow,
          .timing = state.timing,
          .earlierRuns = state.history().str(),
          .note = state.note};
}

}  // namespace kh::run
