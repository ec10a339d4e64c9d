#pragma once

#include "base/chores.h"
#include "khjob/jobs.h"

namespace kh::khjob {

bool hasExpired(const run::Workload& job, const config::ReaperSettings& settings, WallTime now);

/// Deletes old Completed jobs, and leaves their pods to the pod reaper.
class Reaper : public Pinned {
 public:
  explicit Reaper(Jobs& jobs) : jobs_(jobs) {}

  void sweep(const config::ReaperSettings& settings, WallTime now);

 private:
  Jobs& jobs_;
  Chores chores_;
};

}  // namespace kh::khjob
