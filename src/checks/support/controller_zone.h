#pragma once

#include <optional>
#include <vector>

#include "base/format/cron.h"

namespace kh::checks {

/// The time zone of kube-controller-manager, in which it reads a schedule that names none. No API tells it, so it is
/// inferred from the times at which CronJobs were started.
class ControllerZone {
 public:
  struct Start {
    /// The schedule, parsed as UTC.
    Cron schedule;
    WallTime time;

    [[nodiscard]] bool fits(std::chrono::seconds offset) const;
  };

  explicit ControllerZone(const std::vector<Start>& evidence);

  /// The zones that a CronJob with that last start may be running in. There is at least one.
  [[nodiscard]] std::vector<TimeZone> candidates(const std::optional<Start>& last) const;

 private:
  std::vector<TimeZone> likeliest_;
};

}  // namespace kh::checks
