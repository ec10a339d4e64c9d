#include "operator/transition_recorder.h"

#include "base/log.h"
#include "status/check_state.h"

namespace kh {
namespace {

/// The Event that a check's results call for, as if it had been in any other state before.
run::Event eventFor(const run::Check& check, const run::State* stored) {
  if (stored == nullptr || status::applyThreshold(check, *stored) != status::CheckState::Failing) {
    return {.warning = false, .reason = "Recovered", .message = "passes again"};
  }
  const std::string errors(cutUtf8(join(stored->result.errors, "; "), 1000));
  if (stored->result.executionError) return {.reason = "CannotRun", .message = "cannot run: " + errors};
  return {.reason = "Failing", .message = "is failing: " + errors};
}

}  // namespace

TransitionRecorder::TransitionRecorder(Caches& caches, const config::Settings& settings, run::Events& events,
                                       std::function<bool()> isMaster)
    : settings_(settings), events_(events), isMaster_(std::move(isMaster)) {
  for (const run::KindCaches& kind : caches.kinds()) {
    subscriptions_.push_back(kind.store.onChange([this, kind](const run::State* before, const run::State* now) {
      // What the first list shows is no news.
      if (!kind.store.ready() || !run::hasNewResult(before, now)) return;
      if (!settings_.only.empty() && settings_.only != now->meta.key.str()) return;
      const run::Check* check = kind.source.find(now->meta.key);
      if (check != nullptr && !check->annotations.draft) noteResult(*check, before, *now);
    }));
  }
}

void TransitionRecorder::noteResult(const run::Check& check, const run::State* before, const run::State& now) {
  if (check.kind != run::Kind::KhJob) runDurations_.Observe(now.result.seconds());
  // A pass that is short of the recovery threshold is no news.
  if (now.result.ok && status::applyThreshold(check, now) == status::CheckState::Failing) return;
  const run::Event event = eventFor(check, &now);
  if (event.reason == eventFor(check, before).reason) return;
  log::always(event.warning ? log::Level::Warning : log::Level::Info, check.label() + " " + event.message);
  if (isMaster_()) events_.record(check, event);
}

}  // namespace kh
