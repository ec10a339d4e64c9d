#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "influx/forwarder.h"
#include "kube/api.h"
#include "run/pod_reaper.h"

namespace kh::metrics {

/// How long runs took, of those that this replica has seen end.
struct RunDurations {
  static constexpr std::array<double, 11> kBounds = {0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600, 1800};

  void observe(double seconds) {
    ++count;
    sum += seconds;
    for (std::size_t index = 0; index < kBounds.size(); ++index)
      atMost.at(index) += seconds <= kBounds.at(index) ? 1 : 0;
  }

  std::array<std::uint64_t, kBounds.size()> atMost{};
  std::uint64_t count = 0;
  double sum = 0;
};

/// What a replica has to say about itself.
struct Figures {
  bool isMaster = false;
  WallTime masterChangedAt;
  std::optional<Duration> takeover;
  /// These by namespace.
  std::map<std::string, std::size_t> waitingRuns;
  std::map<std::string, std::size_t> backingOff;
  std::map<std::string, kube::NamespaceLoad> apiLoads;
  std::size_t apiInFlightLimit = 0;
  Duration lastDecision{};
  Duration lastSweep{};
  run::ReapCounts reapedPods{};
  RunDurations runDurations;
  kube::Api::Counts apiRequests;
  influx::Figures influx;
};

}  // namespace kh::metrics
