#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <string_view>

#include "kube/object.h"

namespace kh::kube {

/// Each of our writes comes back twice, with the same text: as its answer, and on the watch. This class remembers
/// recent texts, so that only the first of the two is parsed.
class SeenObjects {
 public:
  void note(std::string_view object, Version version) {
    recent_.at(count_++ % recent_.size()) = {hashOf(object), version};
  }

  /// The object's version if this very text was noted; else 0.
  [[nodiscard]] Version recognise(std::string_view object) const {
    const auto* found = std::ranges::find(recent_, hashOf(object), &Entry::hash);
    return found == recent_.end() ? 0 : found->version;
  }

 private:
  struct Entry {
    std::size_t hash = 0;
    Version version = 0;
  };

  static std::size_t hashOf(std::string_view object) { return std::hash<std::string_view>()(trim(object)); }

  std::array<Entry, 64> recent_{};
  std::size_t count_ = 0;
};

}  // namespace kh::kube
