#include "operator/master_work.h"

namespace kh::control {
namespace {

run::Runner::Parts runnerParts(const MasterWork::Parts& parts, const Kind& kind, run::StartGate& gate) {
  return {parts.cluster.api, parts.settings, kind.source, kind.store, parts.cluster.pods, gate};
}

}  // namespace

MasterWork::MasterWork(const Parts& parts)
    : parts_(parts),
      gate_(parts.cluster.api.loop(), parts.settings),
      checks_(runnerParts(parts, {parts.cluster.checks, parts.cluster.states}, gate_), parts.settings.reportingUrl),
      jobs_(runnerParts(parts, {parts.cluster.jobs, parts.cluster.states}, gate_), parts.settings.reportingUrl),

      reapers_(parts.cluster, parts.settings, parts.election, parts.figures),
      subscriptions_(parts.cluster.onAccessChange([this] { reconsider(); })) {
  if (parts.settings.only.empty()) clashes_.emplace(parts.cluster.api.loop(), parts.cluster.jobs, parts.events);
  feedInflux();
}

void MasterWork::reconsider() {
  checks_.wakeAll();
  jobs_.wakeAll();
  gate_.reconsider();
  feedInflux();
}

void MasterWork::feedInflux() {
  if (std::exchange(fed_, parts_.settings.influx) != parts_.settings.influx) feed_.reset();
  khstate::States& states = parts_.cluster.states;
  if (feed_ || !parts_.forwarder.enabled() || !states.ready() || !parts_.settings.only.empty()) return;
  feed_.emplace(parts_.forwarder, states);
}

void MasterWork::addFigures(metrics::Figures& figures) const {
  figures.dueChecks = gate_.waiting();
  figures.lastDecision = checks_.lastTurn();
}

}  // namespace kh::control
