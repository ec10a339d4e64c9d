#include "operator/caches.h"

#include <algorithm>

namespace kh {

Caches::Caches(Loop& loop, HttpClient& apiServer, const config::Settings& settings)
    : api(loop, apiServer),
      checks(api, settings),
      jobs(api, settings, checks),
      states(api, settings.targetNamespace),
      pods(api, settings.targetNamespace),
      healthChecks(api, settings),
      statuses(api, healthChecks),
      healthCheckPods(api, settings.targetNamespace, run::kV3PodLabels, kube::Need::Later),
      kinds_{{run::Kind::KhCheck, checks, states, pods},
             {run::Kind::KhJob, jobs, states, pods},
             {run::Kind::HealthCheck, healthChecks, statuses, healthCheckPods}},
      startOfHealthChecks_(healthChecks.cache().onAccessChange([this] {
        if (healthChecks.ready()) healthCheckPods.cache().start();
      })) {}

bool Caches::syncedOrUnavailable() const {
  return checks.cache().syncedOrUnavailable() && jobs.cache().syncedOrUnavailable() &&
         states.cache().syncedOrUnavailable() && pods.cache().syncedOrUnavailable() &&
         healthChecks.cache().syncedOrUnavailable() &&
         (!healthChecks.ready() || healthCheckPods.cache().syncedOrUnavailable());
}

bool Caches::hasPodUnderWay() const {
  const auto isUnderWay = [](const run::Pod& pod) { return pod.live() && !pod.termination; };
  return std::ranges::any_of(pods.cache().all(), isUnderWay) ||
         std::ranges::any_of(healthCheckPods.cache().all(), isUnderWay);
}

std::vector<Handle> Caches::onAccessChange(const std::function<void()>& listener) {
  std::vector<Handle> handles;
  handles.push_back(states.cache().onAccessChange(listener));
  handles.push_back(pods.cache().onAccessChange(listener));
  handles.push_back(healthCheckPods.cache().onAccessChange(listener));
  for (const run::KindCaches& caches : kinds_) handles.push_back(caches.source.reflector().onAccessChange(listener));
  return handles;
}

}  // namespace kh
