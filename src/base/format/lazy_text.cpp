#include "base/format/lazy_text.h"

#include <algorithm>

namespace kh {

void LazyText::appendBulky(Part part) {
  if (lazy_) {
    parts_.emplace_back(held_.size(), std::move(part));
  } else {
    held_ += part();
  }
}

std::size_t LazyText::heldBytes() const {
  return held_.capacity() + (parts_.capacity() * sizeof(Part) * 3);
}

std::string LazyText::read(Position& position, std::size_t size) const {
  std::string piece;
  // Stopping at half leaves room for a part, which would otherwise be made once more for its remainder.
  while (piece.size() <= size / 2 && (position.inText < held_.size() || position.part < parts_.size())) {
    const std::size_t room = size - piece.size();
    const std::size_t end = position.part < parts_.size() ? parts_[position.part].first : held_.size();
    if (position.inText < end) {
      const std::size_t taken = std::min(room, end - position.inText);
      piece.append(held_, position.inText, taken);
      position.inText += taken;
      continue;
    }
    const std::string part = parts_[position.part].second();
    piece.append(part, position.inPart, room);
    position.inPart += room;
    if (position.inPart >= part.size()) position = {.inText = end, .part = position.part + 1};
  }
  return piece;
}

}  // namespace kh
