#include "khcheck/dependencies.h"

#include <algorithm>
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

/// The dependency's timeout counts from when it could be run for this streak, which may be up to a minute into it.
WallTime answerDueAt(const Dependency& dependency, const Streak& streak) {
  WallTime start = dependency.state != nullptr ? dependency.state->askedAt.value_or(WallTime()) : WallTime();
  if (start < streak.firstBegan) start = after(start, kBetweenRunsForDependants);
  return after(std::clamp(start, streak.firstEnded, after(streak.firstEnded, kBetweenRunsForDependants)),
               dependency.check->timeout);
}

/// The dependency's last incident, if it is confirmed and was there when the streak began. A time-out is no answer.
std::optional<run::Incident> incidentBehind(const Dependency& dependency, const Streak& streak) {
  const run::Incidents incidents = dependency.state->incidents();
  if (incidents.all().empty()) return std::nullopt;
  const run::Incident& last = incidents.all().back();
  const run::State& state = *dependency.state;
  const bool confirmed = state.result.ok ? last.runs >= dependency.check->annotations.failureThreshold
                                         : run::isConfirmedFailing(*dependency.check, state);
  // One that failed within the minute before is not asked again. One that began much later explains nothing.
  const bool overlaps =
      state.counts().lastFailure >= after(streak.firstBegan, -kBetweenRunsForDependants) &&
      last.start <= after(after(streak.firstEnded, kBetweenRunsForDependants), dependency.check->timeout);
  const bool answered = state.result.ok ? !run::isExecutionError(last.error) : !state.result.executionError;
  return confirmed && overlaps && answered ? std::optional(last) : std::nullopt;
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
    const bool mayStillAnswer = now < answerDueAt(dependency, streak);
    if (dependency.state == nullptr) {
      blame.undecided = blame.undecided || mayStillAnswer;
      continue;
    }
    const run::Result& result = dependency.state->result;
    const std::optional<run::Incident> incident = incidentBehind(dependency, streak);
    if (incident && !result.ok && !stalenessOf(other, dependency.state, staleAfterIntervals, now).reachedBy(now))
      return {.cause = &other};
    if (incident && incident->end) {
      // Incidents are kept to the second.
      const WallTime recovered = *incident->end + 1s;
      // Time for a run that was under way, and for the one after it.
      const WallTime rerunOverAt = after(after(after(recovered, check.timeout), check.timeout), run::kPodStay);
      if (streak.lastBegan < recovered && (state.result.ok || now < rerunOverAt)) {
        blame.cause = &other;
        if (!state.result.ok) blame.rerunAt = recovered;
      }
    }
    const bool answered =
        result.at >= streak.firstBegan && (result.ok || run::isConfirmedFailing(other, *dependency.state));
    blame.undecided = blame.undecided || (!answered && mayStillAnswer);
  }
  blame.undecided = blame.undecided && blame.cause == nullptr;
  return blame;
}

}  // namespace kh::khcheck
