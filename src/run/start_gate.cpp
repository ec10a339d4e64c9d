#include "run/start_gate.h"

#include <algorithm>

namespace kh::run {
namespace {

// With a slow API server, more would only queue with their timeouts already running.
constexpr std::size_t kMostClaimsAtOnce = 6;
// A timer that fires a little late must not lower the rate.
constexpr Duration kTimerSlack = 10ms;

}  // namespace

Handle StartGate::wait(bool holdsSlot, std::function<void()> admitted) {
  const Ticket ticket{!holdsSlot, ++sequence_};
  waiting_.emplace(ticket, std::move(admitted));
  reconsider();
  return Handle([this, ticket] {
    waiting_.erase(ticket);
    if (claiming_.erase(ticket) > 0) reconsider();
  });
}

Handle StartGate::occupySlot() {
  ++openRuns_;
  return Handle([this] {
    --openRuns_;
    reconsider();
  });
}

void StartGate::reconsider() {
  if (!waiting_.empty()) timer_ = loop_.after(nextStart_ - std::min(nextStart_, loop_.mono()), [this] { admitNext(); });
}

void StartGate::admitNext() {
  if (waiting_.empty() || claiming_.size() >= kMostClaimsAtOnce) return;
  const bool needsSlot = waiting_.begin()->first.first;
  if (needsSlot && settings_.maxConcurrentRuns > 0 && openRuns_ >= settings_.maxConcurrentRuns) return;
  if (const auto rate = static_cast<Duration::rep>(settings_.maxRunStartsPerSecond); rate > 0) {
    nextStart_ = std::max(nextStart_, loop_.mono() - kTimerSlack) + Duration(1s) / rate;
  }
  const auto first = waiting_.extract(waiting_.begin());
  claiming_.insert(first.key());
  first.mapped()();
  reconsider();
}

}  // namespace kh::run
