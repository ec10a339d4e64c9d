#include "run/open_run.h"

#include <algorithm>

#include "run/errors.h"
#include "run/report.h"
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

/// Whether no master may have been watching for some of the run.
bool wasAbsent(const Facts& facts) {
  return facts.claim()->start < facts.masterSince || facts.lastOutage >= facts.claim()->start;
}

/// When the run ended, as against when we learnt of it. The node's clock is used only where ours cannot tell.
WallTime endedAt(const Facts& facts) {
  const Claim& claim = *facts.claim();
  const Pod* pod = facts.pod();
  WallTime ended = std::min(facts.now, after(claim.deadline, kReportGrace));
  if (pod != nullptr && pod->ending) {
    ended = std::min({ended, pod->ending->seenAt, wasAbsent(facts) ? pod->ending->finishedAt : ended});
  }
  return std::max(ended, beganAt(claim, pod));
}

action::Store storeResult(const Facts& facts, std::vector<std::string> errors, bool executionError) {
  const std::string what = errors.empty() ? "passed" : "failed: " + errors.front();
  Result result{.ok = errors.empty(),
                .errors = std::move(errors),
                .runDuration = formatDuration(0s),
                .author = facts.self,
                .at = facts.now,
                .executionError = executionError};
  State state = draftFor(facts.workload, facts.state);
  if (const Claim* claim = facts.claim()) {
    const Pod* pod = facts.pod();
    state.claim->byExitCode = !executionError;
    result.runDuration = formatDuration(endedAt(facts) - beganAt(*claim, pod));
    if (pod != nullptr) result.node = pod->node;
    if (!executionError && wasAbsent(facts)) result.at = endedAt(facts);
  } else {
    state.owner = facts.workload.meta.uid;
    // To a replica that reads no owner, only its time ties this result to the job.
    result.at = std::max(facts.now, facts.workload.meta.created);
  }
  return {.state = withResult(std::move(state), std::move(result)), .what = what};
}

std::vector<std::string> only(std::string_view error) {
  ErrorList errors;
  errors.add(error);
  return errors.finish();
}

Action failRun(const Facts& facts, std::string_view cause, std::string_view detail) {
  return storeResult(facts, only(executionError(facts.workload, cause, detail)), true);
}

/// Whether the pod may have reported, or would have had time to, had we been there to hear it.
bool mayHaveGoneUnheard(const Facts& facts, WallTime ended) {
  const Claim& claim = *facts.claim();
  const bool endedInTakeover = claim.start < facts.masterSince && ended <= after(facts.masterSince, kTakeoverShadow);
  return claim.afterLoss || claim.stamped || endedInTakeover || facts.lastOutage >= claim.start;
}

Action failUnlessUnheard(const Facts& facts, WallTime ended, std::string_view cause, std::string_view detail = {}) {
  const Claim& claim = *facts.claim();
  if (facts.lastOutage >= claim.start) {
    // Bounded, as the outage may be one that never lets up for long.
    const WallTime heard = after(std::min(*facts.lastOutage, after(ended, kPodStay)), kHeldReportGrace);
    if (facts.now < heard) return action::Wait{heard};
  }
  if (!facts.workload.mayRepeat() || claim.reruns >= kMostReruns || !mayHaveGoneUnheard(facts, ended)) {
    return failRun(facts, cause, detail);
  }
  return Start{.why = "its last run may have reported while we could not hear it",
               .due = claim.due,
               .replacements = claim.replacements,
               .reruns = claim.reruns + 1};
}

Action replaceDeletedPod(const Facts& facts, std::string_view detail) {
  const Claim& claim = *facts.claim();
  if (!facts.workload.mayRepeat() || claim.replacements >= kMostReplacements) return failDeletedRun(facts, detail);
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
  if (facts.claim()->stamped) return replaceDeletedPod(facts, "a v2 master stopped before the run had reported");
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
  const std::optional<Report> left = findReportIn(ending.message);
  // A report counts before an exit code, and this run's may have been lost with its khstate.
  const bool reportMayBeLost = facts.workload.mayRepeat() && (facts.claim()->afterLoss || facts.claim()->stamped);
  const bool speaksForItself = left || (facts.workload.options.judgedByExitCode && !reportMayBeLost);
  // It would have timed out, had we been there.
  if (speaksForItself && wasAbsent(facts) && ending.finishedAt > after(facts.claim()->deadline, kReportGrace)) {
    return failUnlessUnheard(facts, facts.claim()->deadline, cause::kNoReport);
  }
  if (left) return storeResult(facts, left->errors, false);
  if (speaksForItself && ending.succeeded) return storeResult(facts, {}, false);
  // Another replica may be storing its report just now.
  const WallTime closed = after(ending.seenAt, kReportGrace);
  if (facts.now < closed && facts.now >= ending.seenAt) return action::Wait{closed};
  if (speaksForItself) return storeResult(facts, only(ending.message.empty() ? ending.summary : ending.message), false);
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

Action failDeletedRun(const Facts& facts, std::string_view detail) {
  if (!facts.memory.workloadConfirmed) return action::ReadWorkload{};
  if (!facts.memory.namespaceTerminating) return action::ReadNamespace{};
  return failRun(facts, cause::kDeleted, detail);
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
