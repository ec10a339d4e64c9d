#include "status/standstill.h"

#include <algorithm>
#include <ranges>

#include "khcheck/staleness.h"
#include "run/model/claims.h"
#include "run/model/ownership.h"
#include "run/model/v2_stamp.h"

namespace kh::status {

std::optional<WallTime> writeDueAt(const run::Check& check, const run::State* state, const run::Pod* pod,
                                   WallTime now) {
  if (check.meta.deleting) return std::nullopt;
  const run::Claim* claim = run::ownClaim(check, state);
  if (claim != nullptr && claim->outcome == run::Outcome::Pending) {
    const WallTime start = run::credible(claim->start, now).value_or(WallTime());
    return std::min(run::closesAt(*state, pod), after(after(start, check.timeout), run::kReportGrace));
  }
  if (state != nullptr && run::owns(check, *state) && run::isV2Stamp(*state, pod, false)) return state->result.at;
  if (check.runsOnce()) {
    return claim == nullptr && check.phase == run::Phase::New ? std::optional(check.meta.created) : std::nullopt;
  }
  return khcheck::dueSince(check, state, now);
}

std::string describeStandstill(WallTime due) {
  return "Kuberhealthy has started no run, though one has been due since " + formatTime(due);
}

void Standstill::consider(const run::Check& check, const run::State* state, const run::Pods& pods, bool refused) {
  const WallTime longAgo = after(now_, -kToleratedStoppage);
  const run::Pod* pod = pods.ofOpenRun(state);
  // A claim alone proves nothing.
  ruledOut_ = ruledOut_ || (state != nullptr && run::credible(state->result.at, now_) > longAgo) ||
              (pod != nullptr && pod->meta.created > longAgo);
  Namespace& ns = namespaces_[check.meta.key.ns];
  ns.refused = ns.refused || refused;
  // A replica counts only from when it saw each check: it may be the master that has just started.
  const WallTime due = writeDueAt(check, state, pod, now_).value_or(now_);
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

}  // namespace kh::status
