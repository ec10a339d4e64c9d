#pragma once

#include <map>
#include <optional>
#include <utility>
#include <variant>

#include "base/async/loop.h"

namespace kh {

/// A set, or with a `Value` a map, that forgets each member some time after it was last added.
template <typename Key, typename Value = std::monostate>
class ExpiringMap {
 public:
  ExpiringMap(const Loop& loop, Duration memory) : loop_(loop), memory_(memory) {}

  void add(const Key& key, Value value = {}) {
    const MonoTime now = loop_.mono();
    if (now - lastPruned_ > memory_ / 4) {
      lastPruned_ = now;
      std::erase_if(members_, [&](const auto& member) { return now - member.second.added > memory_; });
    }
    members_.insert_or_assign(key, Member{now, std::move(value)});
  }
  void erase(const Key& key) { members_.erase(key); }
  [[nodiscard]] const Value* find(const Key& key) const {
    const auto found = members_.find(key);
    return found == members_.end() || loop_.mono() - found->second.added > memory_ ? nullptr : &found->second.value;
  }
  [[nodiscard]] Value* find(const Key& key) { return const_cast<Value*>(std::as_const(*this).find(key)); }
  [[nodiscard]] bool contains(const Key& key) const { return find(key) != nullptr; }
  [[nodiscard]] std::optional<WallTime> addedAt(const Key& key) const {
    if (!contains(key)) return std::nullopt;
    return after(loop_.wall(), members_.at(key).added - loop_.mono());
  }

 private:
  struct Member {
    MonoTime added;
    Value value;
  };

  const Loop& loop_;
  Duration memory_;
  MonoTime lastPruned_;
  std::map<Key, Member> members_;
};

}  // namespace kh
