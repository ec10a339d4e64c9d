#include "run/open_run.h"

#include <algorithm>

#include "run/errors.h"
#include "run/schedule.h"

namespace kh::run {
namespace {

constexpr int kMostReplacements = 2;
// Each rerun needs an outage of its own. The bound keeps an API server that never settles from hiding a hung check.
constexpr int kMostReruns = 5;
// After an outage, other replicas get this long to store the reports that they were holding.
constexpr Duration kHeldReportGrace = 3s;
// A run that ends this soon after a takeover may have reported to the master that died.
constexpr Duration kTakeoverShadow = 5s;

action::Store storeResult(const Facts& facts, std::string_view error, bool executionError) {
  Result result{.ok = error.empty(), .author = facts.self, .at = facts.now, .executionError = executionError};
  if (!result.ok) {
    ErrorList errors;
    errors.add(error);
    result.errors = errors.finish();
  }
  const Claim* claim = facts.claim();
  State state = draft(facts.workload.meta.key, facts.state);
  if (claim == nullptr) {
    // Only its time ties this result to the job, whose creation was stamped by another clock.
    state.claim.reset();
    result.at = std::max(facts.now, facts.workload.meta.created);
  }
  if (state.claim) state.claim->byExitCode = !executionError;
  const Pod* pod = facts.pod();
  const WallTime ended = pod != nullptr && pod->ending ? std::min(facts.now, pod->ending->seenAt) : facts.now;
  result.runDuration = formatDuration(claim != nullptr ? std::max(ended - claim->start, 0ms) : 0ms);
  if (pod != nullptr) result.node = pod->node;
  return {.state = withResult(std::move(state), std::move(result)),
          .what = error.empty() ? "passed" : "failed: " + std::string(error)};
}

/// Whether the pod may have reported, or would have had time to, had we been there to hear it.
bool mayHaveGoneUnheard(const Facts& facts, WallTime ended) {
  const Claim& claim = *facts.claim();
  if (!facts.workload.mayRepeat() || claim.reruns >= kMostReruns) return false;
  const bool endedInTakeover = claim.start < facts.masterSince && ended <= after(facts.masterSince, kTakeoverShadow);
  return claim.afterLoss || endedInTakeover || facts.lastOutage >= claim.start;
}

Action failUnlessUnheard(const Facts& facts, WallTime ended, std::string_view cause, std::string_view detail = {}) {
  const Claim& claim = *facts.claim();
  if (facts.lastOutage >= claim.start) {
    // Bounded, as the outage may be one that never lets up for long.
    const WallTime heard = after(std::min(*facts.lastOutage, after(ended, kPodStay)), kHeldReportGrace);
    if (facts.now < heard) return action::Wait{heard};
  }
  if (!mayHaveGoneUnheard(facts, ended)) return failRun(facts, cause, detail);
  return Start{.why = "its last run may have reported while we could not hear it",
               .due = claim.due,
               .replacements = claim.replacements,
               .reruns = claim.reruns + 1};
}

Action replaceDeletedPod(const Facts& facts, std::string_view detail) {
  const Claim& claim = *facts.claim();
  if (!facts.workload.mayRepeat() || claim.replacements >= kMostReplacements) {
    return failRun(facts, cause::kDeleted, detail);
  }
  return Start{.why = "pod " + claim.pod + " was deleted or evicted before it reported",
               .due = claim.due,
               .replacements = claim.replacements + 1,
               .reruns = claim.reruns};
}

Action restartTimeout(const Facts& facts, const std::string& why) {
  State renewed = *facts.state;
  renewed.claim->start = facts.now;
  renewed.claim->deadline = after(facts.now, facts.workload.timeout);
  return action::Store{.state = std::move(renewed), .what = "renewed its claim, as " + why};
}

Action createMissingPod(const Facts& facts) {
  const Workload& workload = facts.workload;
  if (!workload.podSpecProblem.empty()) return failRun(facts, cause::kUnusableSpec, workload.podSpecProblem);
  if (facts.memory.refusal) return failRun(facts, cause::kPodRefused, *facts.memory.refusal);
  if (!facts.memory.podConfirmed || facts.memory.phaseAtRead != workload.phase) return action::ReadPod{};
  if (facts.memory.podExisted || workload.phase != Phase::New) return replaceDeletedPod(facts, {});

  // The write also proves that the claim still holds.
  if (facts.now <= after(facts.claim()->start, toleratedDelay(workload))) return action::CreatePod{};
  return restartTimeout(facts, "its pod was never created");
}

Action judgeEnding(const Facts& facts, const Ending& ending) {
  const std::string detail = ending.summary + (ending.message.empty() ? "" : ": " + ending.message);
  if (facts.workload.options.judgedByExitCode && ending.succeeded) return storeResult(facts, {}, false);
  // Another replica may be storing its report just now.
  const WallTime closed = after(ending.seenAt, kReportGrace);
  if (facts.now < closed && facts.now >= ending.seenAt) return action::Wait{closed};
  if (facts.workload.options.judgedByExitCode) {
    return storeResult(facts, ending.message.empty() ? ending.summary : ending.message, false);
  }
  return failUnlessUnheard(facts, std::min(ending.seenAt, facts.now), cause::kExited, detail);
}

Action awaitDeadline(const Facts& facts, const Pod& pod) {
  const Claim& claim = *facts.claim();
  const WallTime closed = after(claim.deadline, kReportGrace);
  // A start in the future means that a clock was set back, and the deadline is as far off.
  if (claim.start > after(facts.now, kLargestSkew)) return restartTimeout(facts, "it began in the future");
  if (facts.now < closed) return action::Wait{closed};
  if (!facts.memory.podConfirmed) return action::ReadPod{};
  if (pod.phase == PodPhase::Running) return failUnlessUnheard(facts, claim.deadline, cause::kNoReport);
  return failUnlessUnheard(facts, claim.deadline, cause::kNeverRan, pod.obstacle);
}

}  // namespace

Duration toleratedDelay(const Workload& workload) {
  return std::clamp<Duration>(workload.timeout / 2, 2s, 10s);
}

Action failRun(const Facts& facts, std::string_view cause, std::string_view detail) {
  return storeResult(facts, executionError(facts.workload, cause, detail), true);
}

Action superviseOpenRun(const Facts& facts) {
  const Pod* pod = facts.pod();
  if (pod == nullptr) return createMissingPod(facts);
  if (pod->meta.deleting) return replaceDeletedPod(facts, {});
  if (pod->ending && pod->disrupted) return replaceDeletedPod(facts, pod->ending->message);
  if (pod->ending) return judgeEnding(facts, *pod->ending);
  if (pod->cannotPullImage) return failRun(facts, cause::kImagePull, pod->obstacle);
  return awaitDeadline(facts, *pod);
}

}  // namespace kh::run
