#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>

#include "base/async/handle.h"

namespace kh {

/// Works through a list of asynchronous jobs, a few of each namespace at a time, so that a long list is not a long
/// queue of requests, and a namespace whose requests hang holds up no other.
class WorkQueue : public Immovable {
 public:
  struct Item {
    std::string ns;
    /// Identifies the item; for example, the UID of the object that the item is about.
    std::string id;
    /// Starts the job. The job calls `done` once, and not before `begin` has returned.
    std::function<Handle(std::function<void()> done)> begin;
  };

  /// Replaces the items that have not begun. An item that is under way is not begun again.
  void assign(std::deque<Item> items) {
    for (auto& [ns, queue] : queues_) queue.waiting.clear();
    std::erase_if(queues_, [](const auto& queue) { return queue.second.underWay.empty(); });
    for (Item& item : items) {
      Queue& queue = queues_[item.ns];
      if (!queue.underWay.contains(item.id)) queue.waiting.push_back(std::move(item));
    }
    for (auto& [ns, queue] : queues_) begin(queue);
  }

 private:
  // This is enough for a thousand jobs a minute, if each takes nearly a second.
  static constexpr std::size_t kAtOnce = 16;

  struct Queue {
    std::deque<Item> waiting;
    std::multimap<std::string, Handle> underWay;
  };

  static void begin(Queue& queue) {
    while (queue.underWay.size() < kAtOnce && !queue.waiting.empty()) {
      const Item item = std::move(queue.waiting.front());
      queue.waiting.pop_front();
      const auto place = queue.underWay.emplace(item.id, Handle());
      place->second = item.begin([&queue, place] {
        Queue& own = queue;
        own.underWay.erase(place);
        begin(own);
      });
    }
  }

  std::map<std::string, Queue> queues_;
};

}  // namespace kh
