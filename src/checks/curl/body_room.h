#pragma once

#include <cstddef>
#include <memory>

namespace kh::checks::curl {

/// Limits the memory that kept bodies take. A large body holds one of a few places until it has been judged.
/// A transfer is never paused for a place, as the server would go on working and its time could not be measured.
class BodyRoom {
 public:
  static constexpr std::size_t kSmallBytes = std::size_t{64} << 10U;
  /// The place is free again when the last copy is gone.
  using Place = std::shared_ptr<void>;

  [[nodiscard]] bool isFull() const { return taken_ == kPlaces; }
  /// Returns null if the room is full.
  Place take() {
    if (isFull()) return nullptr;
    ++taken_;
    return {this, [](BodyRoom* room) { --room->taken_; }};
  }

 private:
  static constexpr int kPlaces = 12;
  int taken_ = 0;
};

}  // namespace kh::checks::curl
