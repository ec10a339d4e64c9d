#include "kube/cache/splitters.h"

#include <utility>

namespace kh::kube {

bool LineSplitter::feed(std::string_view data, const OnPiece& onLine) {
  for (auto end = data.find('\n'); end != std::string_view::npos; end = data.find('\n')) {
    partial_ += data.substr(0, end);
    onLine(std::exchange(partial_, {}));
    data.remove_prefix(end + 1);
  }
  partial_ += data;
  return partial_.size() <= kLongestPiece;
}

bool ItemSplitter::isStructure(char character) {
  if (std::exchange(escaped_, false)) return false;
  if (character == '"') inString_ = !inString_;
  escaped_ = inString_ && character == '\\';
  return !inString_;
}

bool ItemSplitter::feed(std::string_view data, const OnPiece& onItem) {
  constexpr std::ptrdiff_t kArrayDepth = 2;
  for (const char character : data) {
    const bool structure = isStructure(character);
    const bool opens = structure && (character == '{' || character == '[');
    const bool closes = structure && (character == '}' || character == ']');
    if (opens) ++depth_;
    if (closes && depth_ == kArrayDepth) inArray_ = false;
    if (!inArray_) {
      envelope_ += character;
    } else if (depth_ > kArrayDepth) {
      item_ += character;
    }
    if (opens && depth_ == kArrayDepth) inArray_ = character == '[';
    if (closes && --depth_ == kArrayDepth && inArray_) {
      onItem(item_);
      item_.clear();
    }
  }
  return item_.size() <= kLongestPiece && envelope_.size() <= kLongestPiece;
}

}  // namespace kh::kube
