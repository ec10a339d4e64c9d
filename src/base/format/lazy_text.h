#pragma once

#include <functional>
#include <string>
#include <vector>

namespace kh {

/// A text that may be too long to hold. Its bulky parts are then made only as it is read, for each reader anew.
class LazyText {
 public:
  /// It must give the same each time.
  using Part = std::function<std::string()>;
  struct Position {
    std::size_t inText = 0;
    std::size_t part = 0;
    std::size_t inPart = 0;
  };

  /// `bulk` is about how many bytes its bulky parts will have.
  explicit LazyText(std::size_t bulk = 0) : lazy_(bulk > kLargestHeldBulk) {}

  /// To append to. It is all of the text if isWhole().
  std::string& held() { return held_; }
  void appendBulky(Part part);

  [[nodiscard]] bool isWhole() const { return parts_.empty(); }
  [[nodiscard]] std::size_t heldBytes() const;
  /// The next piece, of at most that size. Empty at the end.
  [[nodiscard]] std::string read(Position& position, std::size_t size) const;

 private:
  static constexpr std::size_t kLargestHeldBulk = std::size_t{2} << 20U;

  bool lazy_;
  std::string held_;
  /// Each with its place in `held_`.
  std::vector<std::pair<std::size_t, Part>> parts_;
};

}  // namespace kh
