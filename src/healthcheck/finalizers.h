#pragma once

#include "base/async/work_queue.h"
#include "healthcheck/health_checks.h"

namespace kh::healthcheck {

/// Takes v3's finalizer off HealthChecks that are being deleted. With v3 gone, nothing else would.
class Finalizers : public Immovable {
 public:
  explicit Finalizers(HealthChecks& checks) : cache_(checks.cache()) {}

  void sweep();

 private:
  kube::Cache<HealthCheck>& cache_;
  WorkQueue queue_;
};

}  // namespace kh::healthcheck
