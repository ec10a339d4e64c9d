#include "run/pod_reaper.h"

#include <algorithm>

#include "run/claims.h"
#include "run/reaping.h"

namespace kh::run {
namespace {

constexpr std::chrono::milliseconds kLeastLiveAge = 5min;

bool hasOverstayed(const Pod& pod, WallTime now) {
  const auto timeout = pod.deadline.value_or(pod.meta.created) - pod.meta.created;
  return now > pod.meta.created + std::max(timeout * 2, kLeastLiveAge);
}

/// `newer` counts the pods of its workload that are newer and in the same phase.
std::optional<ReapReason> judgeFinished(const Pod& pod, std::size_t newer, const config::ReaperSettings& settings,
                                        WallTime now) {
  const auto endedBefore = [&](Duration age) { return now > after(pod.ending->finishedAt, age); };
  if (!endedBefore(kPodStay)) return std::nullopt;
  if (pod.phase == PodPhase::Succeeded) {
    if (newer >= settings.maxCompletedPods.value_or(0)) return ReapReason::Completed;
  } else if (newer >= settings.maxFailedPods.value_or(0) ||
             (settings.failedPodRetention > 0s && endedBefore(*settings.failedPodRetention))) {
    return ReapReason::Failed;
  }
  return endedBefore(settings.maxPodAge.value_or(0s)) ? std::optional(ReapReason::Expired) : std::nullopt;
}

bool isNewer(const Pod* one, const Pod* other) {
  const auto age = [](const Pod* pod) {
    return std::tuple(pod->meta.created, pod->ending ? pod->ending->finishedAt : WallTime::max(),
                      std::string_view(pod->meta.key.name));
  };
  return age(one) > age(other);
}

}  // namespace

std::vector<Doomed> choosePodsToReap(std::vector<const Pod*> pods, const config::ReaperSettings& settings,
                                     WallTime now) {
  std::ranges::sort(pods, isNewer);
  std::vector<Doomed> doomed;
  std::size_t succeeded = 0;
  std::size_t failed = 0;
  for (const Pod* pod : pods) {
    if (pod->meta.deleting) continue;
    std::optional<ReapReason> reason;
    if (pod->finished()) {
      reason = judgeFinished(*pod, pod->phase == PodPhase::Succeeded ? succeeded++ : failed++, settings, now);
    } else if (hasOverstayed(*pod, now)) {
      reason = ReapReason::Timeout;
    } else if (settings.ageAppliesInAnyPhase && now > after(pod->meta.created, settings.maxPodAge.value_or(0s))) {
      reason = ReapReason::Expired;
    }
    if (reason) doomed.push_back({.pod = pod, .reason = *reason});
  }
  return doomed;
}

void PodReaper::sweep(const config::ReaperSettings& settings, WallTime now) {
  if (!pods_.cache().filled()) return;
  std::deque<Chores::Chore> chores;
  pods_.forEachWorkload([&](std::vector<const Pod*> pods) {
    for (const auto& [pod, reason] : choosePodsToReap(std::move(pods), settings, now)) {
      if (isNeeded_(*pod)) continue;
      const auto index = static_cast<std::size_t>(reason);
      chores.push_back(reap(pods_.cache(), pod->meta,
                            "pod " + pod->meta.key.str() + " (" + std::string(kReapReasons.at(index)) + ")",
                            [this, index] { ++counts_.at(index); }));
    }
  });
  chores_.assign(std::move(chores));
}

}  // namespace kh::run
