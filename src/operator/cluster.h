#pragma once

#include <vector>

#include "healthcheck/statuses.h"
#include "khcheck/checks.h"
#include "khjob/jobs.h"
#include "khstate/states.h"
#include "run/family.h"

namespace kh::control {

/// What every replica holds of the cluster.
class Cluster : public Pinned {
 public:
  Cluster(Loop& loop, HttpClient& apiServer, const config::Settings& settings);

  [[nodiscard]] const std::vector<run::Family>& families() const { return families_; }
  /// Whether every cache in use is filled, or its resource known to be unavailable.
  [[nodiscard]] bool settled() const;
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
  std::vector<run::Family> families_;
  Handle startOfHealthChecks_;
};

}  // namespace kh::control
