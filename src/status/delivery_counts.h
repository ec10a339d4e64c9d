#pragma once

#include <cstdint>

namespace kh::status {

/// How many points InfluxDB, or how many changes a webhook, has taken, waits for and has lost. The metrics show these.
struct DeliveryCounts {
  std::uint64_t written = 0;
  std::uint64_t queued = 0;
  std::uint64_t dropped = 0;
  std::uint64_t failedWrites = 0;
  /// The last request failed.
  bool failing = false;
};

}  // namespace kh::status
