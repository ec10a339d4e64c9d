#include "checks/support/context.h"

#include <algorithm>

namespace kh::checks {
namespace {

// The operator stores 100, one of which may have to say how many more there were.
constexpr std::size_t kMostErrors = 99;
constexpr std::size_t kLongestError = 2048;
constexpr Duration kLongestReserve = 1min;
// Under the 30 s after which Kubernetes kills a pod by default.
constexpr Duration kCleanUpAfterSignal = 20s;

}  // namespace

kube::BlockingClient& Context::cluster() {
  return cluster_ ? *cluster_ : cluster_.emplace(steps);
}

void Context::say(const std::string& progress) {
  printLine(stderr, printable(progress));
}

void Context::fail(const std::string& error) {
  if (errors_.size() < kMostErrors) {
    errors_.emplace_back(cutUtf8(error, kLongestError));
  } else {
    ++errorsLeftOut_;
  }
}

void Context::cleanUpWith(std::function<void()> cleanUp) {
  cleanUp_ = std::move(cleanUp);
  const Duration left = end_ - steps.loop().mono();
  steps.limit(left - std::min(left / 3, kLongestReserve));
}

void Context::attempt(const std::function<void()>& step) {
  try {
    step();
  } catch (const Failure& failure) {
    fail(failure.what());
  }
}

std::vector<std::string> Context::perform(const std::function<void(Context&)>& check, Duration time) {
  end_ = steps.loop().mono() + time;
  steps.limit(time);
  attempt([&] { check(*this); });
  // A signal that comes in the midst of cleaning up only hurries it.
  for (bool signalled = false; cleanUp_ && !signalled;) {
    signalled = steps.wasSignalled();
    const Duration left = end_ - steps.loop().mono();
    steps.limit(signalled ? std::min(left, kCleanUpAfterSignal) : left);
    attempt(cleanUp_);
    if (!steps.wasSignalled()) break;
  }
  if (errorsLeftOut_ > 0) errors_.push_back("and " + std::to_string(errorsLeftOut_) + " more errors");
  return errors_;
}

}  // namespace kh::checks
