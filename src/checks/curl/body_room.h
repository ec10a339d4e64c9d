#pragma once

#include <cstddef>
#include <memory>

namespace kh::checks::curl {

/// Bounds the memory of kept bodies. A small one needs no place here. A large one holds one of a few places until it
/// has been judged, and its transfer is paused until it gets one.
class BodyRoom {
 public:
  static constexpr std::size_t kSmallBytes = std::size_t{64} << 10U;
  /// The place is free again when the last copy is gone.
  using Place = std::shared_ptr<void>;

  /// Null if all are taken.
  Place take() {
    if (taken_ == kPlaces) return nullptr;
    ++taken_;
    return {this, [](BodyRoom* room) { --room->taken_; }};
  }

 private:
  static constexpr int kPlaces = 12;
  int taken_ = 0;
};

}  // namespace kh::checks::curl
