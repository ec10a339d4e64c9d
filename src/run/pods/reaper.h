#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "base/async/work_queue.h"
#include "config/settings.h"
#include "run/pods/pods.h"

namespace kh::run {

enum class ReapReason : std::uint8_t { Timeout, Completed, Failed, Expired };
inline constexpr std::array<std::string_view, 4> kReapReasons = {"timeout", "completed", "failed", "expired"};
/// Deleted pods, by ReapReason.
using ReapCounts = std::array<std::uint64_t, kReapReasons.size()>;

struct PodToReap {
  const Pod* pod = nullptr;
  ReapReason reason = ReapReason::Expired;
};

/// Which of one check's pods have to go.
std::vector<PodToReap> choosePodsToReap(std::vector<const Pod*> pods, const config::ReaperSettings& settings,
                                        WallTime now);

/// Removes checker pods that have had their time, those of deleted checks too.
class PodReaper : public Immovable {
 public:
  /// `isNeeded` spares a pod whose run has yet to be judged by it.
  PodReaper(Pods& pods, std::function<bool(const Pod&)> isNeeded, ReapCounts& counts)
      : pods_(pods), isNeeded_(std::move(isNeeded)), counts_(counts) {}

  void sweep(const config::ReaperSettings& settings, WallTime now);

 private:
  Pods& pods_;
  std::function<bool(const Pod&)> isNeeded_;
  ReapCounts& counts_;
  WorkQueue queue_;
};

}  // namespace kh::run
