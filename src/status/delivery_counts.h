#pragma once

#include <cstdint>

namespace kh::status {

/// What a sink that sends has done with what it was given, for the metrics to show.
struct DeliveryCounts {
  std::uint64_t written = 0;
  std::uint64_t queued = 0;
  std::uint64_t dropped = 0;
  std::uint64_t failedWrites = 0;
};

}  // namespace kh::status
