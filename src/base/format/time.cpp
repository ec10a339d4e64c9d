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

std::string_view takePrefix(std::string_view& text, std::size_t length) {
  const std::string_view prefix = text.substr(0, length);
  text.remove_prefix(prefix.size());
  return prefix;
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

/// Reads one number and its unit, such as `1.5h`, in nanoseconds. A long double holds every 64-bit count exactly.
std::optional<long double> takeTerm(std::string_view& text) {
  constexpr std::string_view kNumberCharacters = ".0123456789";
  const std::string_view number = takePrefix(text, text.find_first_not_of(kNumberCharacters));
  const auto unit = unitNamed(takePrefix(text, text.find_first_of(kNumberCharacters)));
  long double count = 0;
  const auto [end, failure] = std::from_chars(number.begin(), number.end(), count);
  if (!unit || failure != std::errc() || end != number.end()) return std::nullopt;
  return std::round(count * static_cast<long double>(*unit));
}

/// `size / unit` with no trailing zeros, for a unit that is a power of ten.
std::string decimal(std::uint64_t size, std::uint64_t unit) {
  // Adding the unit gives the fraction its leading zeros.
  std::string fraction = std::to_string(unit + (size % unit)).substr(1);
  fraction.erase(fraction.find_last_not_of('0') + 1);
  return std::to_string(size / unit) + (fraction.empty() ? "" : "." + fraction);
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
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  if (text == "0") return Duration::zero();
  std::chrono::duration<long double, std::nano> total{};
  do {
    const auto term = takeTerm(text);
    if (!term) return std::nullopt;
    total += decltype(total)(negative ? -*term : *term);
  } while (!text.empty());
  if (total < Duration::min() || total > Duration::max()) return std::nullopt;
  return std::chrono::duration_cast<Duration>(total);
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
