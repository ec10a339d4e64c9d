#include "run/start_gate.h"

#include <algorithm>

namespace kh::run {
namespace {

// With a slow API server, more would only queue with their timeouts already running.
constexpr std::size_t kMostClaimsAtOnce = 6;
// A timer that fires a little late must not lower the rate.
constexpr Duration kTimerSlack = 10ms;
// Runs that start together share their wake-ups, which saves CPU time. They also stay together, as each
// is next due an interval after this start.
constexpr std::size_t kGroupsPerSecond = 5;
// Keeps the arithmetic in range.
constexpr std::size_t kHighestRate = 1'000'000;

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
  if (waiting_.empty()) return;
  const Duration wait = roomInGroup_ > 0 ? 0s : nextGroup_ - std::min(nextGroup_, loop_.mono());
  timer_ = loop_.after(wait, [this] { admitNext(); });
}

void StartGate::admitNext() {
  if (waiting_.empty() || claiming_.size() >= kMostClaimsAtOnce) return;
  const bool needsSlot = waiting_.begin()->first.first;
  if (needsSlot && settings_.maxConcurrentRuns > 0 && openRuns_ >= settings_.maxConcurrentRuns) return;
  if (const std::size_t rate = std::min(settings_.maxRunStartsPerSecond, kHighestRate); rate > 0) {
    if (loop_.mono() >= nextGroup_ || roomInGroup_ == 0) {
      roomInGroup_ = std::max<std::size_t>(rate / kGroupsPerSecond, 1);
      const Duration share = Duration(1s) * static_cast<Duration::rep>(roomInGroup_) / static_cast<Duration::rep>(rate);
      nextGroup_ = std::max(nextGroup_, loop_.mono() - kTimerSlack) + share;
    }
    --roomInGroup_;
  }
  const auto first = waiting_.extract(waiting_.begin());
  claiming_.insert(first.key());
  first.mapped()();
  reconsider();
}

}  // namespace kh::run
