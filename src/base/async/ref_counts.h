#pragma once

#include <map>

#include "base/async/handle.h"

namespace kh {

/// Counts live things by key. The counter must outlive its handles.
template <typename Key>
class RefCounts : public Immovable {
 public:
  /// Counts one, for as long as the handle is kept.
  Handle add(const Key& key) {
    const auto place = counts_.try_emplace(key).first;
    ++place->second;
    ++total_;
    return Handle([this, place] {
      --total_;
      if (--place->second == 0) counts_.erase(place);
    });
  }

  [[nodiscard]] std::size_t of(const Key& key) const {
    const auto found = counts_.find(key);
    return found == counts_.end() ? 0 : found->second;
  }
  [[nodiscard]] std::size_t total() const { return total_; }
  [[nodiscard]] const std::map<Key, std::size_t>& all() const { return counts_; }

 private:
  std::map<Key, std::size_t> counts_;
  std::size_t total_ = 0;
};

}  // namespace kh
