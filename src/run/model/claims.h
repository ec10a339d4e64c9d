#pragma once

#include <string>
#include <vector>

#include "run/model/check.h"
#include "run/model/pod.h"
#include "run/model/state.h"

/// Making claims, and how long they stay open.
namespace kh::run {

/// How long a report may be on its way after the deadline, or after its pod has ended.
inline constexpr Duration kReportGrace = 2s;
/// How long a pod that has reported may take to finish, and how long an ended pod is kept.
inline constexpr Duration kPodStay = 30s;

/// The decision to begin a run.
struct Start {
  std::string why;
  WallTime due;
  int replacements = 0;
  int reruns = 0;
  /// The run is an extra one, because a check that depends on this check has failed.
  bool forDependant = false;
};

/// `pods` are the check's, whose names the new one must not have.
State withClaim(const Check& check, const State* state, const std::vector<const Pod*>& pods, const Start& start,
                const std::string& uuid, WallTime now);
/// Claims the run of a pod that has none: v2 started it, or its claim was erased.
State withAdopted(const Check& check, const State* state, const Pod& pod);
/// Opens again the run that a v2 master has stamped. `pod` may be null.
State withReopened(const Check& check, const State& state, const Pod* pod);
/// When the run's own time began: a pod that was made late is not the check's doing. `pod` may be null.
WallTime beganAt(const Claim& claim, const Pod* pod);

/// The last moment at which a report of the state's claim can arrive, as far as is known. `pod` may be null.
WallTime closesAt(const State& state, const Pod* pod);

}  // namespace kh::run
