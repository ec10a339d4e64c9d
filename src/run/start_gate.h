#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <set>

#include "base/loop.h"
#include "config/settings.h"

namespace kh::run {

/// Paces the start of runs of every kind, first come first served. A run is claimed only once it is through, so
/// waiting here does not use up its timeout.
class StartGate : public Pinned {
 public:
  StartGate(Loop& loop, const config::Settings& settings) : loop_(loop), settings_(settings) {}

  /// Calls back when it is the caller's turn. Keep the handle until the claim is written: few are written at once.
  /// A run that replaces an open one `holdsSlot` already, and waits only for the pace.
  Handle wait(bool holdsSlot, std::function<void()> admitted);
  /// Counts one run as open, for as long as the handle is kept.
  Handle occupySlot();
  /// Call it when the settings have changed.
  void reconsider();
  [[nodiscard]] std::size_t waiting() const { return waiting_.size(); }

 private:
  /// Those that need no slot sort first.
  using Ticket = std::pair<bool, std::uint64_t>;

  [[nodiscard]] std::size_t largestGroup() const;
  [[nodiscard]] std::size_t nextGroup() const { return std::min(waiting_.size(), largestGroup()); }
  /// How long the pace takes to allow that many starts.
  [[nodiscard]] Duration timeFor(std::size_t starts) const;
  void admitNext();

  Loop& loop_;
  const config::Settings& settings_;
  std::map<Ticket, std::function<void()>> waiting_;
  std::set<Ticket> claiming_;
  std::uint64_t sequence_ = 0;
  std::size_t openRuns_ = 0;
  /// A token bucket, drawn from for a group of runs at a time: when it was empty, and what is left of the last draw.
  MonoTime emptyAt_ = loop_.mono() - 1s;
  std::size_t roomInGroup_ = 0;
  Handle timer_;
};

}  // namespace kh::run
