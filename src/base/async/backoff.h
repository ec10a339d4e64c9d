#pragma once

#include <algorithm>

#include "base/async/loop.h"

namespace kh {

/// Waits that double from 100 ms, each shortened at random by up to half so that replicas do not retry in step.
class Backoff {
 public:
  Duration next(Loop& loop, Duration longest = 5s) {
    ceiling_ = std::min<Duration>(fresh() ? 100ms : ceiling_ * 2, longest);
    return ceiling_ - Duration(loop.random() % static_cast<std::uint64_t>(ceiling_.count() / 2));
  }
  void reset() { ceiling_ = Duration::zero(); }
  [[nodiscard]] bool fresh() const { return ceiling_ == Duration::zero(); }

 private:
  Duration ceiling_{};
};

}  // namespace kh
