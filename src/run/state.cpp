#include "run/state.h"

namespace kh::run {

double Result::seconds() const {
  // Some of v2's khstates have it in quotes.
  std::string text = runDuration;
  std::erase_if(text, [](char character) { return character == '"' || character == '\''; });
  return inSeconds(parseDuration(text).value_or(0s));
}

Tally State::tally() const {
  Tally total = earlier;
  if (!result.exists()) return total;
  if (result.ok) {
    ++total.successes;
    total.failuresInARow = 0;
    total.lastSuccess = result.at;
  } else {
    ++total.failures;
    ++total.failuresInARow;
    total.lastFailure = result.at;
  }
  return total;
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
  if (!state.claim || state.claim->outcome == Outcome::Pending) state.earlier = state.tally();
  if (state.claim) state.claim->outcome = result.executionError ? Outcome::ExecutionError : Outcome::Reported;
  state.result = std::move(result);
  return state;
}

}  // namespace kh::run
