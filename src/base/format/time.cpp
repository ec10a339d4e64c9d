#include "base/format/time.h"

#include <glib.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <ctime>

namespace kh {
namespace {

constexpr std::uint64_t microsecond = 1000;
constexpr std::uint64_t millisecond = 1000 * microsecond;
constexpr std::uint64_t second = 1000 * millisecond;
constexpr std::uint64_t minute = 60 * second;
constexpr std::uint64_t hour = 60 * minute;
/// The size of the most negative duration, which is one more than that of the most positive.
constexpr std::uint64_t largestSize = std::uint64_t{1} << 63;
constexpr std::string_view decimalDigits = "0123456789";

std::string_view takePrefix(std::string_view& text, std::size_t length) {
  const std::string_view prefix = text.substr(0, length);
  text.remove_prefix(prefix.size());
  return prefix;
}

std::string_view takeDigits(std::string_view& text) {
  return takePrefix(text, text.find_first_not_of(decimalDigits));
}

bool take(std::string_view& text, char wanted) {
  if (!text.starts_with(wanted)) return false;
  text.remove_prefix(1);
  return true;
}

std::optional<std::uint64_t> unitNamed(std::string_view name) {
  if (name == "ns") return 1;
  if (name == "us" || name == "\u00b5s" || name == "\u03bcs") return microsecond;
  if (name == "ms") return millisecond;
  if (name == "s") return second;
  if (name == "m") return minute;
  if (name == "h") return hour;
  return std::nullopt;
}

/// One number and its unit, such as `1.5h`, in nanoseconds.
std::optional<std::uint64_t> takeTerm(std::string_view& text) {
  const std::string_view whole = takeDigits(text);
  const std::string_view fraction = take(text, '.') ? takeDigits(text) : std::string_view();
  const auto unit = unitNamed(takePrefix(text, text.find_first_of(".0123456789")));
  if (!unit || (whole.empty() && fraction.empty())) return std::nullopt;
  std::uint64_t count = 0;
  if (!whole.empty() && std::from_chars(whole.begin(), whole.end(), count).ec != std::errc()) return std::nullopt;
  if (count > largestSize / *unit) return std::nullopt;
  // In floating point, so that it rounds as Go does.
  const std::string_view digits = fraction.substr(0, 19);
  std::uint64_t numerator = 0;
  std::from_chars(digits.begin(), digits.end(), numerator);
  const double each = static_cast<double>(*unit) / std::pow(10.0, digits.size());
  return (count * *unit) + static_cast<std::uint64_t>(static_cast<double>(numerator) * each);
}

/// `size / unit` with no trailing zeros, for a unit that is a power of ten.
std::string decimal(std::uint64_t size, std::uint64_t unit) {
  std::string text = std::to_string(size / unit);
  std::uint64_t rest = size % unit;
  if (rest != 0) text += '.';
  while (rest != 0) {
    unit /= 10;
    text += decimalDigits[rest / unit];
    rest %= unit;
  }
  return text;
}

std::string formatSize(std::uint64_t size) {
  if (size == 0) return "0s";
  if (size < microsecond) return decimal(size, 1) + "ns";
  if (size < millisecond) return decimal(size, microsecond) + "\u00b5s";
  if (size < second) return decimal(size, millisecond) + "ms";
  std::string text;
  if (size >= hour) text += std::to_string(size / hour) + 'h';
  if (size >= minute) text += std::to_string(size % hour / minute) + 'm';
  return text + decimal(size % minute, second) + 's';
}

constexpr const char* kHttpDate = "%a, %d %b %Y %H:%M:%S GMT";

std::string formatUtc(WallTime time, const char* format) {
  const std::time_t seconds = unixSeconds(time);
  std::tm parts{};
  std::array<char, 40> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, gmtime_r(&seconds, &parts))};
}

}  // namespace

std::optional<Duration> parseDuration(std::string_view text) {
  const bool negative = take(text, '-');
  if (!negative) take(text, '+');
  if (text == "0") return Duration::zero();
  const std::uint64_t limit = negative ? largestSize : largestSize - 1;
  std::uint64_t size = 0;
  do {
    const auto term = takeTerm(text);
    if (!term || *term > limit - size) return std::nullopt;
    size += *term;
  } while (!text.empty());
  return Duration(static_cast<std::int64_t>(negative ? 0 - size : size));
}

std::string formatDuration(Duration duration) {
  const auto bits = static_cast<std::uint64_t>(duration.count());
  return duration < Duration::zero() ? '-' + formatSize(0 - bits) : formatSize(bits);
}

std::optional<WallTime> parseTime(const std::string& text) {
  const g_autofree char* inCapitals = g_ascii_strup(text.c_str(), -1);
  g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(inCapitals, nullptr);
  if (time == nullptr) return std::nullopt;
  return WallTime(
      std::chrono::milliseconds((g_date_time_to_unix(time) * 1000) + (g_date_time_get_microsecond(time) / 1000)));
}

std::string formatTime(WallTime time) {
  // The format has four digits for the year.
  constexpr WallTime earliest = std::chrono::sys_days(std::chrono::year(0) / 1 / 1);
  constexpr WallTime latest = std::chrono::sys_days(std::chrono::year(10000) / 1 / 1) - 1ms;
  return formatUtc(std::clamp(time, earliest, latest), "%04Y-%m-%dT%H:%M:%SZ");
}

std::optional<WallTime> parseHttpDate(const std::string& text) {
  std::tm parts{};
  if (strptime(text.c_str(), kHttpDate, &parts) == nullptr) return std::nullopt;
  return WallTime(std::chrono::seconds(timegm(&parts)));
}

std::string formatHttpDate(WallTime time) {
  return formatUtc(time, kHttpDate);
}

}  // namespace kh
