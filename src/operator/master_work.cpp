#include "operator/master_work.h"

namespace kh::control {

MasterWork::MasterWork(Cluster& cluster, const config::Settings& settings)
    : gate_(cluster.api.loop(), settings),
      checks_({cluster.api, settings, cluster.checks, cluster.states, cluster.pods, gate_}, settings.reportingUrl),
      subscriptions_(cluster.onAccessChange([this] { reconsider(); })) {}

void MasterWork::reconsider() {
  checks_.wakeAll();
  gate_.reconsider();
}

}  // namespace kh::control
