#pragma once

#include "operator/cluster.h"
#include "run/runner.h"

namespace kh::control {

/// All that only the master does. It runs for as long as this object lives.
class MasterWork : public Pinned {
 public:
  MasterWork(Cluster& cluster, const config::Settings& settings);

  /// Decides everything anew, after a change of the settings or a jump of the clock.
  void reconsider();

 private:
  run::StartGate gate_;
  run::Runner checks_;
  std::vector<Handle> subscriptions_;
};

}  // namespace kh::control
