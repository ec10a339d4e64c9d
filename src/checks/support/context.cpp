#include "checks/support/context.h"

#include <algorithm>

namespace kh::checks {
namespace {

constexpr Duration kLongestReserve = 1min;
// Under the 30 s after which Kubernetes kills a pod by default.
constexpr Duration kCleanUpAfterSignal = 20s;

}  // namespace

kube::BlockingClient& Context::cluster() {
  return cluster_ ? *cluster_ : cluster_.emplace(steps);
}

void Context::cleanUpWith(std::function<void()> cleanUp) {
  cleanUp_ = std::move(cleanUp);
  const Duration left = timeLeft();
  steps.limit(left - std::min(left / 3, kLongestReserve));
}

void Context::perform(const std::function<void(Context&)>& check, Duration time) {
  const MonoTime start = steps.loop().mono();
  end_ = start + time;
  steps.limit(time);
  attempt([&] { check(*this); });
  measure("duration_seconds", roundedSeconds(steps.loop().mono() - start));
  // A signal that comes in the midst of cleaning up only hurries it.
  for (bool signalled = false; cleanUp_ && !signalled;) {
    signalled = steps.wasSignalled();
    const Duration left = timeLeft();
    steps.limit(signalled ? std::min(left, kCleanUpAfterSignal) : left);
    attempt(cleanUp_);
    if (!steps.wasSignalled()) break;
  }
}

}  // namespace kh::checks
