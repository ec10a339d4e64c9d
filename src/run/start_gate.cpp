#include "run/start_gate.h"

#include <algorithm>

namespace kh::run {
namespace {

// With a slow API server, more would only queue with their timeouts already running.
constexpr std::size_t kMostClaimsAtOnce = 6;
// A timer that fires a little late must not lower the rate.
constexpr Duration kTimerSlack = 10ms;
// A backlog starts in groups. Runs that start together share their wake-ups, which saves CPU time. They also stay
// together, as each is next due an interval after this start.
constexpr std::size_t kGroupsPerSecond = 5;
constexpr std::size_t kLargestGroup = 25;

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

std::size_t StartGate::largestGroup() const {
  return std::clamp<std::size_t>(settings_.maxRunStartsPerSecond / kGroupsPerSecond, 1, kLargestGroup);
}

Duration StartGate::timeFor(std::size_t starts) const {
  const auto rate = static_cast<Duration::rep>(settings_.maxRunStartsPerSecond);
  return rate > 0 ? Duration(1s) * static_cast<Duration::rep>(starts) / rate : Duration::zero();
}

void StartGate::reconsider() {
  if (waiting_.empty()) return;
  const Duration wait = roomInGroup_ > 0 ? 0s : std::max<Duration>(emptyAt_ + timeFor(nextGroup()) - loop_.mono(), 0s);
  timer_ = loop_.after(wait, [this] { admitNext(); });
}

void StartGate::admitNext() {
  if (waiting_.empty() || claiming_.size() >= kMostClaimsAtOnce) return;
  const bool needsSlot = waiting_.begin()->first.first;
  if (needsSlot && settings_.maxConcurrentRuns > 0 && openRuns_ >= settings_.maxConcurrentRuns) return;
  if (roomInGroup_ == 0) {
    roomInGroup_ = nextGroup();
    emptyAt_ = std::max(emptyAt_, loop_.mono() - timeFor(largestGroup()) - kTimerSlack) + timeFor(roomInGroup_);
  }
  --roomInGroup_;
  const auto first = waiting_.extract(waiting_.begin());
  claiming_.insert(first.key());
  first.mapped()();
  reconsider();
}

}  // namespace kh::run
