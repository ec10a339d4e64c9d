#pragma once

#include <list>

#include "simulation/model_api.h"
#include "simulation/replica.h"

namespace kh::simulation {

/// A namespace with too many checks and jobs, pods that report without end, and broken admission.
class HostileTeam : public Immovable {
 public:
  HostileTeam(World& world, ModelApi& api, std::list<Replica>& replicas);

  /// The seventh promise, for when nothing else goes wrong: this check keeps its pace. Throws BrokenPromise.
  void guard(const std::string& check, Duration interval);

 private:
  void strike();
  void see(const Change& change);
  void keepReporting(const std::string& uuid, int left);

  World& world_;
  ModelApi& api_;
  std::list<Replica>& replicas_;
  std::string guarded_;
  std::optional<WallTime> lastStart_;
  std::optional<WallTime> lastResult_;
  int loopingPods_ = 0;
  Handle changes_;
};

}  // namespace kh::simulation
