#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

/// Cut a response into objects as it arrives, so that only one of them is ever held as a JSON tree.
namespace kh::kube {

using OnPiece = std::function<void(std::string_view)>;

/// Several times what etcd can store: anything longer is not an object.
inline constexpr std::size_t kLongestPiece = std::size_t{16} << 20U;

/// Cuts a watch into events, one on each line.
class LineSplitter {
 public:
  /// False once a line is too long.
  bool feed(std::string_view data, const OnPiece& onLine);

 private:
  std::string partial_;
};

/// Cuts a list into the objects of its top-level arrays, and keeps the rest as the envelope.
class ItemSplitter {
 public:
  /// False once an item or the envelope is too long.
  bool feed(std::string_view data, const OnPiece& onItem);
  /// The list with its items left out.
  [[nodiscard]] const std::string& envelope() const { return envelope_; }

 private:
  /// Follows strings and their escapes. True for a character outside them.
  bool isStructure(char character);

  std::string envelope_;
  std::string item_;
  std::ptrdiff_t depth_ = 0;
  bool inArray_ = false;
  bool inString_ = false;
  bool escaped_ = false;
};

}  // namespace kh::kube
