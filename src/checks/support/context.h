#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "checks/support/variables.h"
#include "kube/blocking_client.h"

namespace kh::checks {

/// All that a check is given. A check is a function of it: it passes unless it calls fail() or throws Failure.
/// Each wait ends in time for cleaning up and reporting.
class Context : public Immovable {
 public:
  explicit Context(Environment environment) : variables(std::move(environment)) {}

  /// Connects at the first use, so a check that needs no cluster needs no credentials.
  kube::BlockingClient& cluster();
  /// A line for the pod's log.
  static void say(const std::string& progress);
  /// Adds an error, and lets the check go on.
  void fail(const std::string& error);
  /// Runs once the check is over, however it ended. It keeps back a share of the time for that.
  void cleanUpWith(std::function<void()> cleanUp);

  /// Runs the check and its clean-up within `time`, and returns its errors.
  std::vector<std::string> perform(const std::function<void(Context&)>& check, Duration time);

  BlockingSteps steps;
  Variables variables;

 private:
  void attempt(const std::function<void()>& step);

  std::optional<kube::BlockingClient> cluster_;
  std::function<void()> cleanUp_;
  MonoTime end_;
  std::vector<std::string> errors_;
  std::size_t errorsLeftOut_ = 0;
};

}  // namespace kh::checks
