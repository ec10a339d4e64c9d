#pragma once

#include <map>

#include "base/loop.h"

namespace kh {

/// A set that forgets each member some time after it was last added.
template <typename Key>
class Recent {
 public:
  Recent(const Loop& loop, Duration memory) : loop_(loop), memory_(memory) {}

  void add(const Key& key) {
    const MonoTime now = loop_.mono();
    if (now - lastPruned_ > memory_ / 4) {
      lastPruned_ = now;
      std::erase_if(added_, [&](const auto& member) { return now - member.second > memory_; });
    }
    added_[key] = now;
  }

  [[nodiscard]] bool contains(const Key& key) const {
    const auto found = added_.find(key);
    return found != added_.end() && loop_.mono() - found->second <= memory_;
  }

 private:
  const Loop& loop_;
  Duration memory_;
  MonoTime lastPruned_;
  std::map<Key, MonoTime> added_;
};

}  // namespace kh
