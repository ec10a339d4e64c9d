#include "run/judge.h"

#include <algorithm>

#include "run/claims.h"
#include "run/errors.h"

namespace kh::run {
namespace {

constexpr Duration kClockMargin = 1500ms;

Verdict refuseOnceSure(const Submission& submission, verdict::Refuse refusal) {
  if (!submission.stateConfirmed) return verdict::ReadState{};
  return refusal;
}

std::optional<Verdict> findRunClosed(const Submission& submission) {
  const Pod* pod = submission.pod;
  const State* state = submission.state;
  if (pod != nullptr && pod->ending && submission.arrived > after(pod->ending->seenAt, kReportGrace)) {
    return verdict::Refuse{.why = "the run is over: its pod has ended", .tooLate = true};
  }
  if (state != nullptr && state->claim) {
    verdict::Refuse replaced{.why = "the run has been replaced by a newer one"};
    if (state->claim->previousUuid == submission.uuid) return replaced;
    if (state->uuid != submission.uuid) return refuseOnceSure(submission, replaced);
    if (submission.arrived <= closesAt(*state, pod)) return std::nullopt;
    return refuseOnceSure(submission, {.why = "the run is over: it failed, or its deadline passed", .tooLate = true});
  }
  // No claim: v2 started this run, or the claim was erased. The pod speaks for it.
  const bool named = state != nullptr && state->uuid == submission.uuid;
  if (!named && !submission.stateConfirmed) return verdict::ReadState{};
  if (pod == nullptr || (!named && pod->meta.deleting)) {
    return refuseOnceSure(submission, {.why = "the run is over: its pod was deleted"});
  }
  if (pod->deadline && submission.arrived > after(*pod->deadline, kReportGrace)) {
    return refuseOnceSure(submission, {.why = "the run is over: its deadline passed", .tooLate = true});
  }
  if (named || state == nullptr || state->uuid.empty()) return std::nullopt;
  if (pod->ending) return verdict::Refuse{.why = "the run has been replaced by a newer one"};
  return verdict::AwaitClaim{};
}

/// Checks report a failure when they get SIGTERM, and a watch may show the deletion later than the pod feels it.
std::optional<Verdict> findFailureOfTermination(const Submission& submission) {
  const State* state = submission.state;
  // It was we who deleted the pod of such a run, and clearly after this report had arrived.
  const bool gaveUp = state != nullptr && state->claim && state->claim->outcome == Outcome::ExecutionError &&
                      state->result.at > after(submission.arrived, kReportGrace) &&
                      !withoutDetail(join(state->result.errors, "")).ends_with(cause::kDeleted);
  const bool endedByItself = state != nullptr && state->claim && state->claim->byExitCode;
  if (submission.report.errors.empty() || gaveUp || endedByItself) return std::nullopt;
  const Pod* pod = submission.pod;
  const bool terminating = pod != nullptr && (pod->meta.deleting || pod->disrupted);
  if (!terminating && !submission.podConfirmed) return verdict::ReadPod{};
  if (!terminating && pod != nullptr) return std::nullopt;
  return verdict::Refuse{.why = "the pod is being terminated, so its failure is not stored"};
}

}  // namespace

Verdict judge(const Submission& submission) {
  if (submission.orphaned) return refuseOnceSure(submission, {.why = "the run is over: its check was deleted"});
  State state = draft(submission.workload, submission.state);
  const bool reported = state.uuid == submission.uuid && (!state.claim || state.claim->outcome == Outcome::Reported);
  if (reported && !(state.claim && state.claim->byExitCode)) {
    const bool same = state.result.at == submission.arrived && state.result.errors == submission.report.errors;
    // Another replica's clock may be a little ahead, so its time alone makes a report later only by a clear margin.
    const bool sure = submission.senderLeft || (state.result.author == submission.self && !submission.relayed);
    const bool overtaken = state.result.at > after(submission.arrived, sure ? 0s : kClockMargin);
    if (same || overtaken) return verdict::AlreadyStored{};
  }
  if (std::optional<Verdict> closed = findRunClosed(submission)) return *closed;
  if (std::optional<Verdict> terminated = findFailureOfTermination(submission)) return *terminated;
  const Pod* pod = submission.pod;
  if ((pod == nullptr || pod->node.empty()) && !submission.podConfirmed) return verdict::ReadPod{};

  const WallTime start = state.claim ? state.claim->start : pod->meta.created;
  // With no claim to say so, only the time tells that this run has reported before, and must not count twice.
  if (!state.claim && state.uuid == submission.uuid && state.result.at >= start) state.result = {};
  state.uuid = submission.uuid;
  if (state.claim) state.claim->byExitCode = false;
  return verdict::Store{
      withResult(std::move(state), {.ok = submission.report.errors.empty(),
                                    .errors = submission.report.errors,
                                    .runDuration = formatDuration(std::max(submission.arrived - start, 0ms)),
                                    .node = pod != nullptr ? pod->node : "",
                                    .author = submission.self,
                                    .at = submission.arrived})};
}

}  // namespace kh::run
