#include "operator/cluster.h"

#include <algorithm>

namespace kh::control {

Cluster::Cluster(Loop& loop, HttpClient& apiServer, const config::Settings& settings)
    : api(loop, apiServer),
      checks(api, settings),
      jobs(api, settings, checks),
      states(api, settings.targetNamespace),
      pods(api, settings.targetNamespace),
      healthChecks(api, settings),
      statuses(api, healthChecks),
      healthCheckPods(api, settings.targetNamespace, run::kV3Marks, kube::Need::Later),
      families_{{run::Kind::Check, checks, states, pods},
                {run::Kind::Job, jobs, states, pods},
                {run::Kind::HealthCheck, healthChecks, statuses, healthCheckPods}},
      startOfHealthChecks_(healthChecks.cache().onAccessChange([this] {
        if (healthChecks.ready()) healthCheckPods.cache().start();
      })) {}

bool Cluster::settled() const {
  return checks.cache().settled() && jobs.cache().settled() && states.cache().settled() && pods.cache().settled() &&
         healthChecks.cache().settled() && (!healthChecks.ready() || healthCheckPods.cache().settled());
}

bool Cluster::hasPodUnderWay() const {
  const auto isUnderWay = [](const run::Pod& pod) { return pod.live() && !pod.ending; };
  return std::ranges::any_of(pods.cache().all(), isUnderWay) ||
         std::ranges::any_of(healthCheckPods.cache().all(), isUnderWay);
}

std::vector<Handle> Cluster::onAccessChange(const std::function<void()>& listener) {
  std::vector<Handle> handles;
  handles.push_back(states.cache().onAccessChange(listener));
  handles.push_back(pods.cache().onAccessChange(listener));
  handles.push_back(healthCheckPods.cache().onAccessChange(listener));
  for (const run::Family& family : families_) handles.push_back(family.source.reflector().onAccessChange(listener));
  return handles;
}

}  // namespace kh::control
