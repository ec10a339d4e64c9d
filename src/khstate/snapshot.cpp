#include "khstate/snapshot.h"

#include <algorithm>

#include "run/claims.h"
#include "run/schedule.h"

namespace kh::khstate {
namespace {

std::string_view harmlessUuid(const run::State& state, const run::Pods& pods, WallTime now) {
  const run::Pod* pod = pods.ofRun(state.meta.key, state.uuid);
  if (!state.claim) {
    const bool over = pod == nullptr || (pod->ending && now > after(pod->ending->seenAt, run::kReportGrace));
    return over ? std::string_view(state.uuid) : "";
  }
  // A pod that we have never seen may be one that our watch has yet to show.
  const bool gone =
      pod == nullptr && (pods.vanished(state.uuid) || now > after(state.result.at.value_or(now), run::kPodStay));
  const bool over = state.claim->outcome != run::Outcome::Pending &&
                    ((gone && !state.claim->byExitCode) || now > run::closesAt(state, pod));
  return over ? state.uuid : state.claim->previousUuid;
}

bool saysAnything(const std::vector<std::string>& errors) {
  return !std::ranges::all_of(errors, isBlank);
}

}  // namespace

bool Snapshot::ok() const {
  return ready && problems.empty() && std::ranges::none_of(rows, saysAnything, &Row::errors);
}

Row rowOf(const run::Workload& workload, const run::State* state, const run::Pods& pods,
          std::size_t staleAfterIntervals, WallTime now) {
  static const run::State kNone;
  Row row{.workload = &workload, .state = state != nullptr ? state : &kNone, .pods = &pods};
  const run::Result& result = row.state->result;
  if (result.exists() && (result.ok || row.state->tally().failuresInARow >= workload.options.failureThreshold)) {
    row.errors = result.errors;
    row.ok = result.ok;
  }
  if (const std::optional<WallTime> stale = run::staleAt(workload, state, staleAfterIntervals); stale && now > *stale) {
    row.stale = true;
    row.errors.push_back("Check is stale: " + workload.meta.key.str() + ": no run has finished since " +
                         formatTime(run::quietSince(workload, state)));
  }
  for (const std::string& problem : workload.options.problems) {
    row.errors.push_back(workload.label() + ": " + problem);
  }
  row.ok = row.ok && !saysAnything(row.errors);
  row.visible = result.exists() || !row.ok;
  row.uuid = harmlessUuid(*row.state, pods, now);
  return row;
}

}  // namespace kh::khstate
