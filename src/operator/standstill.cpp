#include "operator/standstill.h"

#include <algorithm>
#include <ranges>

#include "run/schedule.h"
#include "run/staleness.h"

namespace kh::control {

void Standstill::consider(const run::Workload& check, const run::State* state, const run::Pods& pods, bool refused) {
  const WallTime longAgo = after(now_, -kToleratedStoppage);
  const run::Pod* pod = pods.ofOpenRun(state);
  // A claim alone proves nothing.
  ruledOut_ = ruledOut_ || (state != nullptr && run::credible(state->result.at, now_) > longAgo) ||
              (pod != nullptr && pod->meta.created > longAgo);
  Namespace& ns = namespaces_[check.meta.key.ns];
  ns.refused = ns.refused || refused;
  // A replica counts only from when it saw each check: it may be the master that has just started.
  const WallTime due = run::writeDueAt(check, state, pod, now_).value_or(now_);
  ns.earliestDue = std::min(ns.earliestDue, std::max(due, check.firstSeenAt));
}

std::optional<WallTime> Standstill::since() const {
  // Refusals in some namespaces are those namespaces' own trouble, and their checks say so.
  const bool allRefused = std::ranges::all_of(std::views::values(namespaces_), &Namespace::refused);
  WallTime earliest = now_;
  for (const Namespace& ns : std::views::values(namespaces_)) {
    if (allRefused || !ns.refused) earliest = std::min(earliest, ns.earliestDue);
  }
  return ruledOut_ || earliest > after(now_, -kToleratedStoppage) ? std::nullopt : std::optional(earliest);
}

}  // namespace kh::control
