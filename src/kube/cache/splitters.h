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

/// A watch: one event on each line.
class LineSplitter {
 public:
  /// False once a line is too long.
  bool feed(std::string_view data, const OnPiece& onLine);

 private:
  std::string partial_;
};

/// A list: gives out the objects in its top-level arrays, and keeps the rest.
class ItemSplitter {
 public:
  /// False once an item or the rest is too long.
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
