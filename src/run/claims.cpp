#include "run/claims.h"

#include <algorithm>
#include <cctype>

#include "run/schedule.h"
#include "run/v2_stamp.h"

namespace kh::run {
namespace {

constexpr std::string_view kUuidShape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
// What is left of a pod name's 253 characters after the time and a suffix.
constexpr std::size_t kLongestStem = 235;

std::string podName(const Workload& workload, const State& previous, const std::vector<const Pod*>& pods,
                    const std::string& uuid, WallTime now) {
  std::string name = workload.meta.key.name;
  const bool cut = name.size() > kLongestStem;
  if (cut) name.erase(name.find_last_not_of(".-", kLongestStem - 1) + 1);
  name += "-" + std::to_string(unixSeconds(now));
  // With no claim to name the last pod, a result this fresh may be from one that our watch has yet to show.
  const bool inUse = (previous.claim ? previous.claim->pod.starts_with(name) : previous.result.at > now - 3s) ||
                     std::ranges::any_of(pods, [&](const Pod* pod) { return pod->meta.key.name == name; });
  // A khcheck of the same name may start in the same second, and its pods are not among these.
  return inUse || cut || workload.kind == Kind::HealthCheck ? name + "-" + uuid.substr(0, 5) : name;
}

State replaceClaim(State state, const Workload& workload, Claim claim) {
  claim.ownerUid = workload.meta.uid;
  claim.specHash = workload.specHash;
  if (state.uuid != claim.uuid) claim.previousUuid = state.uuid;
  state.uuid = claim.uuid;
  state.claim = std::move(claim);
  return state;
}

}  // namespace

std::string formatUuid(std::uint64_t high, std::uint64_t low) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string uuid(kUuidShape);
  unsigned written = 0;
  for (char& character : uuid) {
    if (character == '-') continue;
    character = kDigits[((written < 16 ? high : low) >> (written % 16 * 4)) & 0xfU];
    ++written;
  }
  uuid[14] = '4';
  uuid[19] = kDigits[8 + (kDigits.find(uuid[19]) % 4)];
  return uuid;
}

bool isUuid(std::string_view text) {
  return std::ranges::equal(text, kUuidShape, [](char character, char shape) {
    return shape == '-' ? character == '-' : std::isxdigit(static_cast<unsigned char>(character)) != 0;
  });
}

State withClaim(const Workload& workload, const State* state, const std::vector<const Pod*>& pods, const Start& start,
                const std::string& uuid, WallTime now) {
  State next = draftFor(workload, state);
  if (wasEdited(workload, state)) next.changedAt = workload.seenAt;
  // A run that only stands in for an earlier one does not answer a request made since.
  if (start.replacements == 0 && start.reruns == 0 && wasAskedToRun(workload, state))
    next.runNow = workload.options.runNow;
  Claim claim{.uuid = uuid,
              .pod = podName(workload, state != nullptr ? *state : next, pods, uuid, now),
              .due = start.due,
              .start = now,
              .deadline = after(now, workload.timeout),
              .replacements = start.replacements,
              .reruns = start.reruns};
  return replaceClaim(std::move(next), workload, std::move(claim));
}

State withAdopted(const Workload& workload, const State* state, const Pod& pod) {
  State next = draftFor(workload, state);
  // v3 clears the uuid when a run reports.
  const bool named = next.uuid == pod.uuid || (workload.kind == Kind::HealthCheck && next.uuid.empty());
  const bool reported = named && next.result.exists() && next.result.at >= pod.meta.created;
  if (next.runNow.empty()) next.runNow = workload.options.runNow;
  return replaceClaim(std::move(next), workload,
                      {.uuid = pod.uuid,
                       .pod = pod.meta.key.name,
                       .due = pod.meta.created,
                       .start = pod.meta.created,
                       .deadline = pod.deadline.value_or(after(pod.meta.created, workload.timeout)),
                       .outcome = reported ? Outcome::Reported : Outcome::Pending,
                       .afterLoss = state == nullptr});
}

State withReopened(const Workload& workload, const State& state, const Pod* pod) {
  const Pod lost{.meta = {.key = workload.meta.key, .created = *state.result.at}, .uuid = state.uuid};
  State next = withAdopted(workload, &state, pod != nullptr ? *pod : lost);
  next.claim->outcome = Outcome::Pending;
  next.claim->stamped = true;
  next.foreignResult = false;
  if (!standsMeanwhile(state.result, workload)) next.result = {};
  return next;
}

WallTime beganAt(const Claim& claim, const Pod* pod) {
  return pod != nullptr ? std::max(claim.start, pod->meta.created) : claim.start;
}

WallTime closesAt(const State& state, const Pod* pod) {
  WallTime time = after(state.claim->deadline, kReportGrace);
  if (pod != nullptr && pod->ending) time = std::min(time, after(pod->ending->seenAt, kReportGrace));
  if (state.claim->outcome == Outcome::ExecutionError) time = std::min(time, state.result.at.value_or(time));
  if (state.claim->byExitCode) time = std::min(time, after(state.result.at.value_or(time), kReportGrace));
  return time;
}

}  // namespace kh::run
