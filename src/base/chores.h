#pragma once

#include <deque>
#include <functional>
#include <list>

#include "base/handle.h"

namespace kh {

/// Works through a list of asynchronous jobs, a few at a time, so that a long list is not a long queue of requests.
class Chores : public Pinned {
 public:
  /// It calls `done` once, and not before it has returned.
  using Chore = std::function<Handle(std::function<void()> done)>;

  /// Replaces those that have not begun.
  void assign(std::deque<Chore> chores) {
    waiting_ = std::move(chores);
    begin();
  }

 private:
  static constexpr std::size_t kAtOnce = 3;

  void begin() {
    while (underWay_.size() < kAtOnce && !waiting_.empty()) {
      const Chore chore = std::move(waiting_.front());
      waiting_.pop_front();
      const auto place = underWay_.emplace(underWay_.end());
      *place = chore([this, place] {
        underWay_.erase(place);
        begin();
      });
    }
  }

  std::deque<Chore> waiting_;
  std::list<Handle> underWay_;
};

}  // namespace kh
