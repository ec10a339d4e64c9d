#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "base/async/handle.h"
#include "base/format/time.h"

namespace kh {

/// The one thread that owns all state, with its clocks and its randomness. Tests supply a virtual one.
class Loop : public Immovable {
 public:
  [[nodiscard]] virtual WallTime wall() const = 0;
  [[nodiscard]] virtual MonoTime mono() const = 0;
  /// Random bits. They are unpredictable in production, as run ids are made from them.
  virtual std::uint64_t random() = 0;

  /// Runs the task on the loop after the delay, and never before this call returns.
  /// Tasks that are due at the same time run in the order of these calls.
  virtual Handle after(Duration delay, std::function<void()> task) = 0;
  /// The only member that other threads may call.
  virtual void post(std::function<void()> task) = 0;
  /// For a call that may block: `work` runs on another thread, and then `done` on the loop. Dropping the handle does
  /// not wait, so `work` must own all that it uses.
  virtual Handle offload(const std::function<void()>& work, std::function<void()> done) {
    work();
    return after(0s, std::move(done));
  }
};

/// As Loop::offload, for work that has a result.
template <typename Work, typename Done>
Handle inBackground(Loop& loop, Work work, Done done) {
  const auto result = std::make_shared<std::optional<decltype(work())>>();
  return loop.offload([result, work = std::move(work)] { *result = work(); },
                      [result, done = std::move(done)] { done(std::move(**result)); });
}

}  // namespace kh
