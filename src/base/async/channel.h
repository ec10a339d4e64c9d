#pragma once

#include <deque>
#include <functional>
#include <utility>

#include "base/async/loop.h"

namespace kh {

/// Carries values to one receiver, on a later turn of the loop, so the sender is never re-entered.
/// Values arrive in the order in which they were sent, also across the channels of one loop.
template <typename T>
class Channel : public Immovable {
 public:
  Channel(Loop& loop, std::function<void(const T&)> receiver) : loop_(loop), receiver_(std::move(receiver)) {}

  void send(T value) {
    deliveries_.push_back(loop_.after(0s, [this, sent = std::move(value)] {
      receiver_(sent);
      deliveries_.pop_front();
    }));
  }

 private:
  Loop& loop_;
  std::function<void(const T&)> receiver_;
  std::deque<Handle> deliveries_;
};

}  // namespace kh
