#include "khjob/reaper.h"

#include <algorithm>

#include "run/reaping.h"

namespace kh::khjob {

bool hasExpired(const run::Workload& job, const config::ReaperSettings& settings, WallTime now) {
  const Duration age = std::max<Duration>(settings.maxJobAge.value_or(0s), 5min);
  return job.phase == run::Phase::Completed && !job.options.keep && now > after(job.meta.created, age);
}

void Reaper::sweep(const config::ReaperSettings& settings, WallTime now) {
  if (!jobs_.ready()) return;
  std::deque<Chores::Chore> chores;
  for (const run::Workload& job : jobs_.cache().all()) {
    if (job.meta.deleting || !hasExpired(job, settings, now)) continue;
    chores.push_back(run::reap(jobs_.cache(), job.meta, "completed " + job.label(), {},
                               JsonObject().text("propagationPolicy", "Orphan")));
  }
  chores_.assign(std::move(chores));
}

}  // namespace kh::khjob
