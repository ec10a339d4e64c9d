#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>

#include "base/handle.h"

namespace kh {

/// Works through a list of asynchronous jobs, a few at a time, so that a long list is not a long queue of requests.
class Chores : public Pinned {
 public:
  struct Chore {
    /// Tells it from others, as the UID of the object that it is about does.
    std::string id;
    /// It calls `done` once, and not before it has returned.
    std::function<Handle(std::function<void()> done)> begin;
  };

  /// Replaces those that have not begun. One that is under way is not begun again.
  void assign(std::deque<Chore> chores) {
    waiting_ = std::move(chores);
    std::erase_if(waiting_, [this](const Chore& chore) { return underWay_.contains(chore.id); });
    begin();
  }

 private:
  static constexpr std::size_t kAtOnce = 3;

  void begin() {
    while (underWay_.size() < kAtOnce && !waiting_.empty()) {
      const Chore chore = std::move(waiting_.front());
      waiting_.pop_front();
      const auto place = underWay_.emplace(chore.id, Handle());
      place->second = chore.begin([this, place] {
        underWay_.erase(place);
        begin();
      });
    }
  }

  std::deque<Chore> waiting_;
  std::multimap<std::string, Handle> underWay_;
};

}  // namespace kh
