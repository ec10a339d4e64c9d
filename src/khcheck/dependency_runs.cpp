#include "khcheck/dependency_runs.h"

#include "run/model/ownership.h"
#include "run/model/thresholds.h"

namespace kh::khcheck {

DependencyRuns::DependencyRuns(Loop& loop, const std::vector<run::KindCaches>& kinds, const config::Settings& settings,
                               std::function<void(const kube::Key&)> wake)
    : loop_(loop), kinds_(kinds), settings_(settings), wake_(std::move(wake)) {}

std::optional<run::OutOfTurn> DependencyRuns::consider(const run::Check& check, const run::State* state) {
  if (state != nullptr && !run::owns(check, *state)) state = nullptr;
  const bool failed = state != nullptr && state->result.exists() && !state->result.ok;
  const auto own = failed && !check.annotations.dependencies.empty() ? asDependant(check, *state) : std::nullopt;
  const auto asked = asDependency(check, state);
  if (check.annotations.suspended || !check.mayRepeat()) return std::nullopt;
  return own && (!asked || own->at < asked->at) ? own : asked;
}

std::optional<run::OutOfTurn> DependencyRuns::asDependant(const run::Check& check, const run::State& state) {
  const WallTime now = loop_.wall();
  const WallTime began = after(state.result.at.value_or(now), -state.result.duration());
  const std::vector<Dependency> dependencies = findDependencies(check, kinds_).usable;
  for (const Dependency& dependency : dependencies) {
    Interest& interest = interests_[{dependency.check->kind, dependency.check->meta.key}];
    interest.dependants.insert(check.meta.key);
    if (began <= interest.since || !run::credible(began, now)) continue;
    interest.since = began;
    wake_(dependency.check->meta.key);
  }
  if (!run::isConfirmedFailing(check, state)) return std::nullopt;
  const std::optional<WallTime> at = findBlame(check, state, dependencies, settings_.staleAfterIntervals, now).rerunAt;
  return at ? std::optional(run::OutOfTurn{.at = *at}) : std::nullopt;
}

std::optional<run::OutOfTurn> DependencyRuns::asDependency(const run::Check& check, const run::State* state) {
  const auto found = interests_.find({check.kind, check.meta.key});
  if (found == interests_.end()) return std::nullopt;
  Interest& interest = found->second;
  const std::optional<WallTime> heard = state != nullptr ? state->result.at : std::nullopt;
  // Those that still fail sign up again.
  if (std::exchange(interest.seenResult, heard) != heard) {
    for (const kube::Key& dependant : std::exchange(interest.dependants, {})) wake_(dependant);
  }
  if (heard >= interest.since) return std::nullopt;
  const std::optional<WallTime> last = state != nullptr ? run::credible(state->askedAt, loop_.wall()) : std::nullopt;
  return run::OutOfTurn{.at = after(last.value_or(WallTime()), kBetweenRunsForDependants), .forDependant = true};
}

}  // namespace kh::khcheck
