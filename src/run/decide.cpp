#include "run/decide.h"

#include <algorithm>

#include "run/open_run.h"
#include "run/schedule.h"
#include "run/v2_stamp.h"

namespace kh::run {
namespace {

constexpr Duration kFinalPhaseDelay = 5s;

bool belongsTo(const Pod& pod, const Workload& workload) {
  if (!pod.ownerUid.empty()) return pod.ownerUid == workload.meta.uid;
  // v2's pods do not name their workload's UID, and an earlier job may have had the same name.
  return !workload.runsOnce() || pod.meta.created >= workload.meta.created;
}

/// With no claim: the pod of the run that the state names, else the newest. A job's ended pod counts, as its one run.
const Pod* podToAdopt(const Facts& facts) {
  if (facts.workload.phase == Phase::Completed) return nullptr;
  const auto rank = [&](const Pod* pod) {
    return std::pair(facts.state != nullptr && facts.state->uuid == pod->uuid, pod->meta.created);
  };
  const Pod* best = nullptr;
  for (const Pod* pod : facts.pods) {
    const bool open = facts.workload.runsOnce() || (pod->live() && !pod->ending);
    if (!open || pod->uuid.empty() || !belongsTo(*pod, facts.workload)) continue;
    if (best == nullptr || rank(pod) > rank(best)) best = pod;
  }
  return best;
}

std::optional<Action> reopenStampedRun(const Facts& facts) {
  if (facts.state == nullptr || !isAbout(facts.workload, *facts.state)) return std::nullopt;
  const auto found = std::ranges::find(facts.pods, facts.state->uuid, &Pod::uuid);
  const Pod* pod = found == facts.pods.end() ? nullptr : *found;
  if (!isV2Stamp(*facts.state, pod, facts.memory.podInterrupted)) return std::nullopt;
  // The pod may have ended before v2 wrote, without our watch having shown that yet.
  if (pod != nullptr && !pod->ending && !facts.memory.podConfirmed) return action::ReadPod{pod->meta.key.name};
  return action::Store{.state = withReopened(facts.workload, *facts.state, pod),
                       .what = "took on the run that a v2 master left open"};
}

/// Removes a live pod whose run has been replaced, so that runs never overlap.
std::optional<Action> removeStray(const Facts& facts, const Claim& claim) {
  for (const Pod* pod : facts.pods) {
    if (!pod->live() || pod->uuid == claim.uuid || pod->uuid.empty()) continue;
    // It may instead be the pod of a newer claim, which the watch has yet to show.
    if (pod->uuid != claim.previousUuid && pod->meta.uid != facts.memory.confirmedStray) {
      return action::ReadState{pod->meta.uid};
    }
    return action::DeletePod{.pod = pod->meta, .why = "its run was replaced"};
  }
  return std::nullopt;
}

/// Records a new schedule or a suspension, so that every replica knows from when runs count as missed.
std::optional<Action> recordTiming(const Facts& facts) {
  const std::string& timing = facts.workload.options.timing;
  if (facts.state != nullptr ? facts.state->timing == timing : timing.empty()) return std::nullopt;
  if (!facts.memory.workloadConfirmed) return action::ReadWorkload{};
  State next = draftFor(facts.workload, facts.state);
  next.timing = timing;
  next.changedAt = facts.workload.seenAt;
  const char* what = facts.workload.options.suspended ? "suspended" : "runs by its schedule annotation";
  return action::Store{.state = std::move(next), .what = timing.empty() ? "runs by its interval" : what};
}

Start startNow(const Facts& facts, std::string why) {
  return {.why = std::move(why), .due = placeInSchedule(facts.workload, facts.state, facts.now)};
}

/// A pod that outlives its run's result is removed: at once after an error, else when it is in the way or overdue.
Action endLingering(const Facts& facts, const Pod& pod, std::optional<WallTime> wanted) {
  const Claim& claim = *facts.claim();
  // The kubelet sets the final phase a moment after the containers end, and a finished pod is kept for its logs.
  const WallTime settled = pod.ending ? after(std::min(pod.ending->seenAt, facts.now), kFinalPhaseDelay) : facts.now;
  if (facts.now < settled) return action::Wait{settled};
  if (claim.outcome == Outcome::ExecutionError) return action::DeletePod{.pod = pod.meta, .why = "its run failed"};
  WallTime limit = after(claim.deadline, kReportGrace);
  if (wanted) {
    const WallTime reported = std::min(facts.state->result.at.value_or(claim.start), facts.now);
    limit = std::min(limit, pod.ending ? *wanted : std::max(*wanted, after(reported, kPodStay)));
  }
  if (facts.now < limit) return action::Wait{limit};
  return action::DeletePod{.pod = pod.meta, .why = "it lingers after its report"};
}

/// The pod of a run that has only just reported may be live without our watch having shown it.
bool mayHaveUnseenPod(const Facts& facts) {
  const Claim* claim = facts.claim();
  return claim != nullptr && claim->outcome == Outcome::Reported && facts.pod() == nullptr &&
         !facts.memory.podExisted && !facts.memory.podConfirmed &&
         facts.now < after(facts.state->result.at.value_or(claim->start), kPodStay);
}

/// Where the state and the workload disagree, another master may have seen a newer workload: so that is read first.
Action decideCheck(const Facts& facts) {
  if (std::optional<Action> record = recordTiming(facts)) return *record;
  if (!facts.workload.options.suspended && wasEdited(facts.workload, facts.state)) {
    if (!facts.memory.workloadConfirmed) return action::ReadWorkload{};
    return startNow(facts, "its spec changed");
  }
  const Claim* claim = facts.claim();
  if (claim != nullptr && claim->outcome == Outcome::Pending) return superviseOpenRun(facts);

  const bool asked = wasAskedToRun(facts.workload, facts.state);
  const std::optional<WallTime> wanted = asked ? facts.now : nextDue(facts.workload, facts.state, facts.now);
  if (const Pod* pod = facts.pod(); pod != nullptr && pod->live()) return endLingering(facts, *pod, wanted);
  if (!wanted || *wanted > facts.now) return action::Wait{wanted};
  if (asked && !facts.memory.workloadConfirmed) return action::ReadWorkload{};
  if (mayHaveUnseenPod(facts)) return action::ReadPod{};
  return startNow(facts, asked ? "it was asked to run now" : "it is due");
}

Action decideUnclaimedJob(const Facts& facts) {
  const Workload& job = facts.workload;
  if (job.phase == Phase::Completed) return action::Wait{};
  const bool hasResult = facts.state != nullptr && facts.state->result.at && isAbout(job, *facts.state);
  if (job.phase == Phase::Running && hasResult) return action::SetPhase{Phase::Completed};
  // Its khstate may have been deleted after a run that our watch of jobs has yet to show.
  if (!facts.memory.workloadConfirmed) return action::ReadWorkload{};
  if (job.phase == Phase::New) return Start{.why = "it is new", .due = facts.now};
  if (!facts.memory.podConfirmed) return action::ReadPod{};
  return failDeletedRun(facts, "the job was found Running with no pod");
}

/// The order is claim, pod, Running, result, Completed. So a Running job with no pod has lost it.
Action decideJob(const Facts& facts) {
  const Claim* claim = facts.claim();
  if (claim == nullptr) return decideUnclaimedJob(facts);
  const Pod* pod = facts.pod();
  if (claim->outcome == Outcome::Pending) {
    // v2 completes the jobs that it stamps.
    const Phase unstarted = claim->stamped ? Phase::Completed : Phase::New;
    if (pod != nullptr && facts.workload.phase == unstarted) return action::SetPhase{Phase::Running};
    return superviseOpenRun(facts);
  }
  if (facts.workload.phase != Phase::Completed) return action::SetPhase{Phase::Completed};
  if (pod != nullptr && pod->live()) return endLingering(facts, *pod, std::nullopt);
  return action::Wait{};
}

}  // namespace

const Claim* Facts::claim() const {
  return ownClaim(workload, state);
}

const Pod* Facts::pod() const {
  const Claim* own = claim();
  if (own == nullptr) return nullptr;
  const auto found = std::ranges::find(pods, own->uuid, &Pod::uuid);
  return found == pods.end() ? nullptr : *found;
}

Action decide(const Facts& facts) {
  if (facts.workload.meta.deleting || facts.memory.namespaceTerminating.value_or(false)) return action::Wait{};
  if (std::optional<Action> reopening = reopenStampedRun(facts)) return *reopening;
  if (const Claim* claim = facts.claim()) {
    if (std::optional<Action> removal = removeStray(facts, *claim)) return *removal;
  } else if (facts.state != nullptr && !isAbout(facts.workload, *facts.state) && !facts.memory.workloadConfirmed) {
    // The state is another UID's, and that may be the successor of the workload that our watch still shows.
    return action::ReadWorkload{};
  } else if (const Pod* pod = podToAdopt(facts)) {
    return action::Store{.state = withAdopted(facts.workload, facts.state, *pod),
                         .what = "adopted the run of pod " + pod->meta.key.name};
  }

  return facts.workload.runsOnce() ? decideJob(facts) : decideCheck(facts);
}

}  // namespace kh::run
