#include "khstate/snapshot.h"

#include <algorithm>

#include "run/claims.h"
#include "run/errors.h"
#include "run/schedule.h"
#include "run/staleness.h"
#include "run/v2_stamp.h"

namespace kh::khstate {
namespace {

// Another replica, whose clock is behind ours, would still take a report for this long.
constexpr Duration kClockMargin = 2s;

/// Whether some run of this very workload came to the stored result.
bool hasOwnResult(const run::Workload& workload, const run::State& state, const run::Pods& pods) {
  if (!state.result.exists() || (workload.runsOnce() && run::awaitsResult(workload, &state))) return false;
  if (!state.foreignResult) return true;
  return !run::isV2Stamp(state, pods.ofRun(state.meta.key, state.uuid), pods.interrupted(state.uuid)) ||
         run::standsMeanwhile(state.result, workload);
}

bool saysAnything(const Row& row) {
  return !std::ranges::all_of(row.errors(), isBlank);
}

}  // namespace

std::string_view harmlessUuid(const run::State& state, const run::Pods& pods, WallTime now) {
  const run::Pod* pod = pods.ofRun(state.meta.key, state.uuid);
  // By both times, as a replica that has just started sees pods before it has corrected its clock.
  const bool ended =
      pod != nullptr && pod->ending &&
      now > after(std::max(pod->ending->seenAt, pod->ending->finishedAt), run::kReportGrace + kClockMargin);
  if (!state.claim) return pod == nullptr || ended ? std::string_view(state.uuid) : "";
  // A pod that we have never seen may be one that our watch has yet to show.
  const bool gone =
      pod == nullptr && (pods.vanished(state.uuid) || now > after(state.result.at.value_or(now), run::kPodStay));
  // Once a report is stored, any replica asks the server whether the pod has ended.
  const bool reported = state.claim->outcome == run::Outcome::Reported && !state.claim->byExitCode;
  const bool over = state.claim->outcome != run::Outcome::Pending &&
                    ((reported && (gone || ended)) || now > after(run::closesAt(state, nullptr), kClockMargin));
  return over ? state.uuid : state.claim->previousUuid;
}

std::vector<std::string_view> Row::errors() const {
  std::vector<std::string_view> all;
  if (showsStoredErrors) all.assign(state->result.errors.begin(), state->result.errors.end());
  all.insert(all.end(), addedErrors.begin(), addedErrors.end());
  return all;
}

std::size_t Row::errorBytes() const {
  return run::totalSize(addedErrors) + (showsStoredErrors ? run::totalSize(state->result.errors) : 0);
}

bool Snapshot::ok() const {
  return ready && problems.empty() && std::ranges::none_of(rows, saysAnything);
}

std::size_t Snapshot::errorBytes() const {
  std::size_t bytes = 0;
  for (const Row& row : rows) bytes += row.errorBytes();
  return bytes;
}

Row rowOf(std::shared_ptr<const run::Workload> check, const std::shared_ptr<const run::State>& state,
          const run::Pods& pods, std::size_t staleAfterIntervals, WallTime now, std::string_view writeRefusal) {
  static const auto kNone = std::make_shared<const run::State>();
  const run::Workload& workload = *check;
  const bool own = state != nullptr && state->meta.version != 0 && run::isAbout(workload, *state);
  Row row{.workload = std::move(check), .state = own ? state : kNone};
  const run::Result& result = row.state->result;
  if (hasOwnResult(workload, *row.state, pods)) {
    const run::Tally tally = row.state->tally();
    const bool confirmed = result.ok || tally.failuresInARow >= workload.options.failureThreshold;
    // Below its threshold a check is shown as it was before, which is not at all if it has never passed.
    row.visible = confirmed || tally.lastSuccess;
    row.showsStoredErrors = confirmed;
    row.ok = result.ok || !confirmed;
  }
  if (!writeRefusal.empty())
    row.addedErrors.push_back(run::executionError(workload, run::cause::kStateRefused, writeRefusal));
  const run::Staleness staleness = run::stalenessOf(workload, state.get(), staleAfterIntervals, now);
  row.quietSince = staleness.since;
  row.stale = staleness.reachedBy(now);
  if (row.stale) {
    row.addedErrors.push_back("Check is stale: " + workload.meta.key.str() + ": no run has finished since " +
                              formatTime(staleness.since));
  }
  for (const std::string& problem : workload.options.problems) {
    row.addedErrors.push_back(workload.label() + ": " + problem);
  }
  row.ok = row.ok && !saysAnything(row);
  row.visible = row.visible || !row.ok;
  return row;
}

}  // namespace kh::khstate
