#pragma once

#include "base/async/work_queue.h"
#include "khjob/jobs.h"

namespace kh::khjob {

bool hasExpired(const run::Check& job, const config::ReaperSettings& settings, WallTime now);

/// Deletes old Completed jobs, and leaves their pods to the pod reaper.
class Reaper : public Immovable {
 public:
  explicit Reaper(Jobs& jobs) : jobs_(jobs) {}

  void sweep(const config::ReaperSettings& settings, WallTime now);

 private:
  Jobs& jobs_;
  WorkQueue queue_;
};

}  // namespace kh::khjob
