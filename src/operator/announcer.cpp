#include "operator/announcer.h"

#include "base/log.h"

namespace kh::control {
namespace {

enum class Health : std::uint8_t { Passing, Failing, CannotRun };

Health healthOf(const run::Workload& workload, const run::State* state) {
  if (state == nullptr || state->tally().failuresInARow < workload.options.failureThreshold) return Health::Passing;
  return state->result.executionError ? Health::CannotRun : Health::Failing;
}

run::Event eventFor(Health health, const run::Result& result) {
  if (health == Health::Passing) return {.warning = false, .reason = "Recovered", .message = "passes again"};
  const std::string errors(cutUtf8(join(result.errors, "; "), 1000));
  if (health == Health::CannotRun) return {.reason = "CannotRun", .message = "cannot run: " + errors};
  return {.reason = "Failing", .message = "is failing: " + errors};
}

}  // namespace

Announcer::Announcer(Cluster& cluster, run::Events& events, metrics::Figures& figures)
    : events_(events), figures_(figures) {
  for (const run::Family& kind : cluster.families()) {
    subscriptions_.push_back(kind.store.onChange([this, kind](const run::State* before, const run::State* now) {
      // What the first list shows is no news.
      if (!kind.store.ready() || !run::hasNewResult(before, now)) return;
      if (const run::Workload* workload = kind.source.find(now->meta.key)) noteResult(*workload, before, *now);
    }));
  }
}

void Announcer::noteResult(const run::Workload& workload, const run::State* before, const run::State& now) {
  if (workload.kind != run::Kind::Job) figures_.runDurations.observe(now.result.seconds());
  const Health health = healthOf(workload, &now);
  if (health == healthOf(workload, before)) return;
  const run::Event event = eventFor(health, now.result);
  log::always(event.warning ? log::Level::Warning : log::Level::Info, workload.label() + " " + event.message);
  if (figures_.isMaster) events_.record(workload, event);
}

}  // namespace kh::control
