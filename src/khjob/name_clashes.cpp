#include "khjob/name_clashes.h"

#include "base/log.h"

namespace kh::khjob {

NameClashes::NameClashes(Loop& loop, Jobs& jobs, run::Events& events)
    : loop_(loop),
      jobs_(jobs),
      events_(events),
      changes_(jobs.onChange([this](const kube::Key& key) { note(key, 0s); })) {
  for (const kube::Key& key : jobs_.keys()) note(key, 0s);
}

void NameClashes::note(const kube::Key& key, Duration delay) {
  if (jobs_.isShadowed(key) || clashes_.contains(key))
    clashes_[key].work = loop_.after(delay, [this, key] { settle(key); });
}

void NameClashes::settle(const kube::Key& key) {
  const run::Check* job = jobs_.cache().find(key);
  if (job == nullptr || job->phase == run::Phase::Completed || !jobs_.isShadowed(key)) {
    clashes_.erase(key);
    return;
  }
  Clash& clash = clashes_.at(key);
  if (std::exchange(clash.explainedUid, job->meta.uid) != job->meta.uid) {
    const std::string why = "it does not run, as a khcheck has the same name and both would use one khstate; rename it";
    log::always(log::Level::Error, job->label() + ": " + why);
    events_.record(*job, {.reason = "NameInUse", .message = why});
  }
  if (job->phase == run::Phase::Running) {
    clash.work = jobs_.setPhase(*job, run::Phase::Completed, [this, key](const kube::Reply&) { note(key, 5s); });
  }
}

}  // namespace kh::khjob
