#pragma once

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>

#include "base/async/asio_loop.h"

namespace kh {

/// Ends a command or a check. Its text is for a person: it names the cause and, where there is one, the fix.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The time ran out, or a signal came.
struct Interruption : Failure {
  Interruption(const std::string& cause, const std::string& activity)
      : Failure(cause + " while " + activity), how(cause) {}

  std::string how;
};

/// Lets a command or a check do one thing after another, on the loop that the operator's parts expect.
/// Each wait throws Interruption at the time limit, and on SIGTERM or SIGINT. `activity` completes "timed out while
/// ...".
class BlockingSteps : public Immovable {
 public:
  BlockingSteps();

  AsioLoop& loop() { return loop_; }
  /// Sets the time limit, counted from now, in place of any earlier limit.
  void limit(Duration time) { deadline_ = loop_.mono() + time; }
  [[nodiscard]] bool wasSignalled() const { return signalled_; }

  /// Returns once the work that `begin` starts has called `done`.
  void await(const std::string& activity, const std::function<Handle(std::function<void()> done)>& begin);
  void sleep(const std::string& activity, Duration time);
  /// Calls `ask` until its answer is empty. Any other answer is the activity: what is still being waited for.
  void poll(Duration period, const std::function<std::string()>& ask);

 private:
  AsioLoop loop_;
  std::optional<MonoTime> deadline_;
  bool signalled_ = false;
  /// A signal interrupts one wait, so that cleaning up can follow.
  bool signalWaits_ = false;
};

}  // namespace kh
