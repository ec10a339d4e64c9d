#include "run/state.h"

namespace kh::run {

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
