#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace kh {

using namespace std::chrono_literals;

using Duration = std::chrono::nanoseconds;
/// Wall time is shared between replicas, and may jump. It is in milliseconds, so that storing it loses nothing.
using WallTime = std::chrono::sys_time<std::chrono::milliseconds>;
/// Monotonic time is local to this process, and never jumps.
using MonoTime = std::chrono::time_point<std::chrono::steady_clock, Duration>;

/// Stored times are bounded, so that arithmetic on them cannot overflow.
inline constexpr WallTime kLatestStoredTime = std::chrono::sys_days(std::chrono::year(2200) / 1 / 1);

/// Reads Go's format: `90s`, `1h30m`, `1.5h`, `-250ms`, `0`.
std::optional<Duration> parseDuration(std::string_view text);
/// Writes what Go's Duration.String does.
std::string formatDuration(Duration duration);

/// Reads RFC 3339, with any fraction and offset.
std::optional<WallTime> parseTime(const std::string& text);
/// `2006-01-02T15:04:05Z`
std::string formatTime(WallTime time);
/// `Mon, 02 Jan 2006 15:04:05 GMT`
std::optional<WallTime> parseHttpDate(const std::string& text);
std::string formatHttpDate(WallTime time);

inline WallTime after(WallTime time, Duration duration) {
  return time + std::chrono::ceil<std::chrono::milliseconds>(duration);
}

inline std::int64_t unixSeconds(WallTime time) {
  return std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
}

inline std::int64_t unixOrZero(std::optional<WallTime> time) {
  return time ? unixSeconds(*time) : 0;
}

/// A stored count of `Unit` since 1970. Nothing if it is unset, or beyond the bound.
template <typename Unit>
std::optional<WallTime> storedTime(std::int64_t count) {
  if (count <= 0 || Unit(count) > std::chrono::floor<Unit>(kLatestStoredTime).time_since_epoch()) return std::nullopt;
  return WallTime(Unit(count));
}

inline double inSeconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

}  // namespace kh
