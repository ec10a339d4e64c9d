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

constexpr std::uint64_t kMicrosecond = 1000;
constexpr std::uint64_t kMillisecond = 1000 * kMicrosecond;
constexpr std::uint64_t kSecond = 1000 * kMillisecond;
constexpr std::uint64_t kMinute = 60 * kSecond;
constexpr std::uint64_t kHour = 60 * kMinute;
/// The size of the most negative duration, which is one more than that of the most positive.
constexpr std::uint64_t kLargestSize = std::uint64_t{1} << 63;
constexpr std::string_view kDecimalDigits = "0123456789";

std::string_view takePrefix(std::string_view& text, std::size_t length) {
  const std::string_view prefix = text.substr(0, length);
  text.remove_prefix(prefix.size());
  return prefix;
}

std::string_view takeDigits(std::string_view& text) {
  return takePrefix(text, text.find_first_not_of(kDecimalDigits));
}

bool take(std::string_view& text, char wanted) {
  if (!text.starts_with(wanted)) return false;
  text.remove_prefix(1);
  return true;
}

std::optional<std::uint64_t> unitNamed(std::string_view name) {
  if (name == "ns") return 1;
  if (name == "us" || name == "\u00b5s" || name == "\u03bcs") return kMicrosecond;
  if (name == "ms") return kMillisecond;
  if (name == "s") return kSecond;
  if (name == "m") return kMinute;
  if (name == "h") return kHour;
  return std::nullopt;
}

/// Reads one number and its unit, such as `1.5h`, in nanoseconds.
std::optional<std::uint64_t> takeTerm(std::string_view& text) {
  const std::string_view whole = takeDigits(text);
  const std::string_view fraction = take(text, '.') ? takeDigits(text) : std::string_view();
  const auto unit = unitNamed(takePrefix(text, text.find_first_of(".0123456789")));
  if (!unit || (whole.empty() && fraction.empty())) return std::nullopt;
  std::uint64_t count = 0;
  if (!whole.empty() && std::from_chars(whole.begin(), whole.end(), count).ec != std::errc()) return std::nullopt;
  if (count > kLargestSize / *unit) return std::nullopt;
  // The fraction is computed in floating point, so that it rounds as in Go.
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
    text += kDecimalDigits[rest / unit];
    rest %= unit;
  }
  return text;
}

std::string formatSize(std::uint64_t size) {
  if (size == 0) return "0s";
  if (size < kMicrosecond) return decimal(size, 1) + "ns";
  if (size < kMillisecond) return decimal(size, kMicrosecond) + "\u00b5s";
  if (size < kSecond) return decimal(size, kMillisecond) + "ms";
  std::string text;
  if (size >= kHour) text += std::to_string(size / kHour) + 'h';
  if (size >= kMinute) text += std::to_string(size % kHour / kMinute) + 'm';
  return text + decimal(size % kMinute, kSecond) + 's';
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
  const std::uint64_t limit = negative ? kLargestSize : kLargestSize - 1;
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
  g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text.c_str(), nullptr);
  if (time == nullptr) return std::nullopt;
  return WallTime(
      std::chrono::milliseconds((g_date_time_to_unix(time) * 1000) + (g_date_time_get_microsecond(time) / 1000)));
}

std::string formatTime(WallTime time) {
  // The format has four digits for the year.
  constexpr WallTime kEarliest = std::chrono::sys_days(std::chrono::year(0) / 1 / 1);
  constexpr WallTime kLatest = std::chrono::sys_days(std::chrono::year(10000) / 1 / 1) - 1ms;
  return formatUtc(std::clamp(time, kEarliest, kLatest), "%04Y-%m-%dT%H:%M:%SZ");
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
