#pragma once

#include <cstdint>
#include <functional>

#include "base/handle.h"
#include "base/time.h"

namespace kh {

/// The one thread that owns all state, with its clocks and its randomness. Tests supply a virtual one.
class Loop : public Pinned {
 public:
  [[nodiscard]] virtual WallTime wall() const = 0;
  [[nodiscard]] virtual MonoTime mono() const = 0;
  /// Unpredictable in production: run ids are made from it.
  virtual std::uint64_t random() = 0;

  /// Runs the task on the loop after the delay, and never before this call returns.
  /// Tasks that are due at the same time run in the order of these calls.
  virtual Handle after(Duration delay, std::function<void()> task) = 0;
  /// The only member that other threads may call.
  virtual void post(std::function<void()> task) = 0;
};

}  // namespace kh
