#pragma once

#include <vector>

#include "healthcheck/statuses.h"
#include "khcheck/checks.h"
#include "khcheck/dependency_graph.h"
#include "khjob/jobs.h"
#include "khstate/states.h"
#include "run/kind_caches.h"

namespace kh {

/// What every replica holds of the cluster.
class Caches : public Immovable {
 public:
  Caches(Loop& loop, HttpClient& apiServer, const config::Settings& settings);

  [[nodiscard]] const std::vector<run::KindCaches>& kinds() const { return kinds_; }
  /// Whether every cache in use is filled, or its resource known to be unavailable.
  [[nodiscard]] bool syncedOrUnavailable() const;
  /// Whether any checker pod could still report.
  [[nodiscard]] bool hasPodUnderWay() const;
  /// Calls the listener when a cache has been filled, or its resource has come or gone.
  [[nodiscard]] std::vector<Handle> onAccessChange(const std::function<void()>& listener);

  kube::Api api;
  khcheck::Checks checks;
  khjob::Jobs jobs;
  khstate::States states;
  run::Pods pods;
  healthcheck::HealthChecks healthChecks;
  healthcheck::Statuses statuses;
  /// Read only once HealthChecks can be: until then, any such pods are another operator's.
  run::Pods healthCheckPods;

 private:
  std::vector<run::KindCaches> kinds_;
  Handle startOfHealthChecks_;

 public:
  /// This member comes last because it is built from `kinds_`.
  khcheck::DependencyGraph dependencies{kinds_};
};

}  // namespace kh
