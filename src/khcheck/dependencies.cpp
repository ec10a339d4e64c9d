#include "khcheck/dependencies.h"

#include <set>

#include "khcheck/staleness.h"
#include "run/model/claims.h"
#include "run/model/errors.h"
#include "run/model/ownership.h"
#include "run/model/thresholds.h"

namespace kh::khcheck {
namespace {

// Every snapshot walks them, for each check.
constexpr std::size_t kMostIndirectDependencies = 100;

kube::Key resolve(const kube::Key& named, const run::Check& from) {
  return {.ns = named.ns.empty() ? from.meta.key.ns : named.ns, .name = named.name};
}

Dependency find(const kube::Key& key, const std::vector<run::KindCaches>& kinds) {
  for (const run::KindCaches& kind : kinds) {
    const run::Check* check = kind.source.find(key);
    if (check == nullptr || !check->mayRepeat() || check->meta.deleting) continue;
    const run::State* state = kind.store.find(key);
    const bool hasResult =
        state != nullptr && run::owns(*check, *state) && state->result.exists() && !state->foreignResult;
    return {.check = check, .state = hasResult ? state : nullptr};
  }
  return {};
}

/// Empty if there is nothing against it.
std::string objectionTo(const run::Check* dependency, const run::Check& dependant,
                        const std::vector<run::KindCaches>& kinds) {
  if (dependency == nullptr) return "there is no such check";
  if (dependency->annotations.suspended) return "it is suspended";
  std::set<const run::Check*> seen;
  for (std::vector unvisited{dependency}; !unvisited.empty();) {
    const run::Check* next = unvisited.back();
    unvisited.pop_back();
    if (next == nullptr || !seen.insert(next).second) continue;
    if (next->kind == dependant.kind && next->meta.key == dependant.meta.key) return "that is a cycle";
    if (seen.size() > kMostIndirectDependencies) return "it depends on more than 100 checks";
    for (const kube::Key& key : next->annotations.dependencies)
      unvisited.push_back(find(resolve(key, *next), kinds).check);
  }
  return {};
}

/// A dependant's latest failures in a row.
struct Streak {
  /// When the first and the last of those runs began, near enough.
  WallTime firstBegan;
  WallTime lastBegan;
  WallTime firstEnded;
};

Streak streakOf(const run::State& state) {
  const run::RunCounts counts = state.counts();
  const run::Incidents incidents = state.incidents();
  const WallTime last = counts.lastFailure.value_or(WallTime());
  const WallTime first = counts.failingSince.value_or(incidents.all().empty() ? last : incidents.all().back().start);
  const Duration took = state.result.duration();
  return {.firstBegan = after(first, -took), .lastBegan = after(last, -took), .firstEnded = first};
}

/// When the dependency's last failure ended, if that was confirmed, and was an answer: one that times out gives none.
std::optional<WallTime> recoveryOf(const Dependency& dependency) {
  const run::Incidents incidents = dependency.state->incidents();
  if (incidents.all().empty()) return std::nullopt;
  const auto& last = incidents.all().back();
  if (!last.end || last.runs < dependency.check->annotations.failureThreshold || run::isExecutionError(last.error))
    return std::nullopt;
  // Incidents are kept to the second.
  return *last.end + 1s;
}

}  // namespace

Dependencies findDependencies(const run::Check& check, const std::vector<run::KindCaches>& kinds) {
  Dependencies found;
  for (const kube::Key& named : check.annotations.dependencies) {
    const kube::Key key = resolve(named, check);
    const Dependency dependency = find(key, kinds);
    if (const std::string objection = objectionTo(dependency.check, check, kinds); objection.empty()) {
      found.usable.push_back(dependency);
    } else {
      found.warnings.push_back(join({"its dependency ", key.str(), " blocks nothing: ", objection}, ""));
    }
  }
  return found;
}

Blame findBlame(const run::Check& check, const run::State& state, const std::vector<Dependency>& dependencies,
                std::size_t staleAfterIntervals, WallTime now) {
  Blame blame;
  const Streak streak = dependencies.empty() ? Streak() : streakOf(state);
  for (const Dependency& dependency : dependencies) {
    const run::Check& other = *dependency.check;
    const bool mayStillAnswer = now < after(streak.firstEnded, other.timeout);
    if (dependency.state == nullptr) {
      blame.undecided = blame.undecided || mayStillAnswer;
      continue;
    }
    const run::Result& result = dependency.state->result;
    // One that failed within the minute is not asked again.
    const bool failedThen =
        dependency.state->counts().lastFailure >= after(streak.firstBegan, -kBetweenRunsForDependants);
    const bool confirmed = !result.ok && run::isConfirmedFailing(other, *dependency.state);
    if (failedThen && confirmed && !result.executionError &&
        !stalenessOf(other, dependency.state, staleAfterIntervals, now).reachedBy(now)) {
      return {.cause = &other};
    }
    const std::optional<WallTime> recovered = failedThen && result.ok ? recoveryOf(dependency) : std::nullopt;
    // Time for a run that was under way, and for the one after it.
    if (recovered && streak.lastBegan < *recovered &&
        (state.result.ok || now < after(after(after(*recovered, check.timeout), check.timeout), run::kPodStay))) {
      blame.cause = &other;
      if (!state.result.ok) blame.rerunAt = recovered;
    }
    const bool answered = result.at >= streak.firstBegan && (result.ok || confirmed);
    blame.undecided = blame.undecided || (!answered && mayStillAnswer);
  }
  blame.undecided = blame.undecided && blame.cause == nullptr;
  return blame;
}

}  // namespace kh::khcheck
