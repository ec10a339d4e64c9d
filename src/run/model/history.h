#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/format/time.h"

namespace kh::run {

struct PastRun {
  enum class Kind : std::uint8_t { Passed, Failed, NotMade };

  std::chrono::sys_seconds ended;
  std::chrono::milliseconds took{};
  Kind kind = Kind::Passed;

  bool operator==(const PastRun&) const = default;
};

/// A check's last 30 runs, and how many passed in each of the last 24 hours. It is held and stored as short text,
/// whose format docs/record.md gives.
class History {
 public:
  static constexpr std::size_t kMostRuns = 30;

  /// Whatever is damaged reads as absent.
  explicit History(std::string_view text);

  void add(const PastRun& run);
  /// Oldest first.
  [[nodiscard]] const std::vector<PastRun>& runs() const { return runs_; }
  /// The share of runs that passed in this hour and the 23 before it. Nothing if there were none.
  [[nodiscard]] std::optional<double> uptime(WallTime now) const;
  [[nodiscard]] std::string str() const;

 private:
  struct Hour {
    /// Since 1970.
    std::int64_t number = 0;
    std::int64_t passed = 0;
    std::int64_t failed = 0;
  };

  std::vector<PastRun> runs_;
  std::vector<Hour> hours_;
};

}  // namespace kh::run
