#pragma once

#include "simulation/node.h"

namespace kh::simulation {

/// Does to the cluster what a v2 master does.
class V2Master {
 public:
  V2Master(World& world, ModelApi& api) : world_(world), api_(api) {}

  /// Of a check or job that exists. Returns the run's uuid.
  std::string startRun(const std::string& name, const std::string& script);
  /// As on SIGTERM: stamps the open run with the result before it, and completes a job.
  void leave(const std::string& name, Duration runTime);

 private:
  World& world_;
  ModelApi& api_;
};

}  // namespace kh::simulation
