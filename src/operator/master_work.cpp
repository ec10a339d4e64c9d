#include "operator/master_work.h"

namespace kh::control {

MasterWork::MasterWork(const Parts& parts)
    : parts_(parts),
      gate_(parts.cluster.api.loop(), parts.settings),
      reapers_(parts.cluster, parts.settings, parts.election, parts.figures),
      subscriptions_(parts.cluster.onAccessChange([this] { reconsider(); })) {
  for (const run::Family& family : parts.cluster.families()) {
    const auto reporting = [this, kind = family.kind] {
      run::ReportingTarget target = parts_.reporting;
      if (kind == run::Kind::HealthCheck) target.url = healthcheck::reportingUrl(target.url);
      if (!parts_.settings.reportingHostAlias) target.addresses.clear();
      return target;
    };
    runners_.emplace_back(
        run::Runner::Parts{parts.cluster.api, parts.settings, family.source, family.store, family.pods, gate_},
        reporting);
  }
  if (parts.settings.only.empty()) clashes_.emplace(parts.cluster.api.loop(), parts.cluster.jobs, parts.events);
  feedInflux();
}

void MasterWork::reconsider() {
  for (run::Runner& runner : runners_) runner.wakeAll();
  gate_.reconsider();
  feedInflux();
}

void MasterWork::feedInflux() {
  if (std::exchange(fed_, parts_.settings.influx) != parts_.settings.influx) feeds_.clear();
  if (!parts_.forwarder.enabled() || !parts_.settings.only.empty()) return;
  for (const run::Family& family : parts_.cluster.families()) {
    if (family.store.ready()) feeds_.try_emplace(&family.store, parts_.forwarder, family.store);
  }
}

void MasterWork::addFigures(metrics::Figures& figures) const {
  figures.waitingRuns = gate_.waiting();
  for (const run::Runner& runner : runners_) {
    figures.lastDecision = std::max(figures.lastDecision, runner.lastTurn());
    runner.countBackingOff(figures.backingOff);
  }
}

}  // namespace kh::control
