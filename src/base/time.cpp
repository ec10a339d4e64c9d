#include "base/time.h"

#include <algorithm>
#include <cstdint>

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

/// False, with the value unchanged, if it would pass `largestSize`.
bool pushDigit(std::uint64_t& value, char digit) {
  const auto units = static_cast<std::uint64_t>(digit - '0');
  if (value > (largestSize - units) / 10) return false;
  value = value * 10 + units;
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

/// In floating point, so that it rounds as Go does.
std::uint64_t fractionOf(std::uint64_t unit, std::string_view digits) {
  std::uint64_t numerator = 0;
  double scale = 1;
  for (const char digit : digits) {
    if (!pushDigit(numerator, digit)) break;
    scale *= 10;
  }
  return static_cast<std::uint64_t>(static_cast<double>(numerator) * (static_cast<double>(unit) / scale));
}

/// One number and its unit, such as `1.5h`, in nanoseconds.
std::optional<std::uint64_t> takeTerm(std::string_view& text) {
  const std::string_view whole = takeDigits(text);
  const std::string_view fraction = take(text, '.') ? takeDigits(text) : std::string_view();
  const auto unit = unitNamed(takePrefix(text, text.find_first_of(".0123456789")));
  if (!unit || (whole.empty() && fraction.empty())) return std::nullopt;
  std::uint64_t count = 0;
  for (const char digit : whole) {
    if (!pushDigit(count, digit)) return std::nullopt;
  }
  if (count > largestSize / *unit) return std::nullopt;
  return count * *unit + fractionOf(*unit, fraction);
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

/// In the shape, `0` stands for any digit and `T` for either case of that letter.
bool hasShape(std::string_view text, std::string_view shape) {
  return std::ranges::equal(text, shape, [](char actual, char wanted) {
    if (wanted == '0') return actual >= '0' && actual <= '9';
    return actual == wanted || (wanted == 'T' && actual == 't');
  });
}

/// Digits past the end of the text count as zeros.
int numberAt(std::string_view text, std::size_t position, std::size_t width) {
  int value = 0;
  for (std::size_t i = position; i < position + width; ++i) value = value * 10 + (i < text.size() ? text[i] - '0' : 0);
  return value;
}

/// The `15:04` at the start of the text, whose shape is known to be right.
std::optional<std::chrono::minutes> hoursAndMinutes(std::string_view text) {
  const std::chrono::hours hours(numberAt(text, 0, 2));
  const std::chrono::minutes minutes(numberAt(text, 3, 2));
  if (hours >= 24h || minutes >= 60min) return std::nullopt;
  return hours + minutes;
}

std::optional<std::chrono::minutes> parseOffset(std::string_view text) {
  if (text == "Z" || text == "z") return 0min;
  if (!hasShape(text, "+00:00") && !hasShape(text, "-00:00")) return std::nullopt;
  const auto size = hoursAndMinutes(text.substr(1));
  if (!size) return std::nullopt;
  return text.front() == '-' ? -*size : *size;
}

void writeDigits(std::string& text, std::size_t position, std::size_t width, std::int64_t value) {
  for (std::size_t i = position + width; i > position; value /= 10) text[--i] = decimalDigits[value % 10];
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

std::optional<WallTime> parseTime(std::string_view text) {
  constexpr std::string_view shape = "0000-00-00T00:00:00";
  const std::string_view head = takePrefix(text, shape.size());
  if (!hasShape(head, shape)) return std::nullopt;
  std::string_view fraction;
  if (take(text, '.')) {
    fraction = takeDigits(text);
    if (fraction.empty()) return std::nullopt;
  }
  const auto date = std::chrono::year(numberAt(head, 0, 4)) / numberAt(head, 5, 2) / numberAt(head, 8, 2);
  const auto clock = hoursAndMinutes(head.substr(11));
  const std::chrono::seconds seconds(numberAt(head, 17, 2));
  const auto offset = parseOffset(text);
  if (!date.ok() || !clock || seconds >= 60s || !offset) return std::nullopt;
  return WallTime(std::chrono::sys_days(date)) + *clock - *offset + seconds +
         std::chrono::milliseconds(numberAt(fraction, 0, 3));
}

std::string formatTime(WallTime time) {
  // The format has four digits for the year.
  constexpr WallTime earliest = std::chrono::sys_days(std::chrono::year(0) / 1 / 1);
  constexpr WallTime latest = std::chrono::sys_days(std::chrono::year(10000) / 1 / 1) - 1ms;
  time = std::clamp(time, earliest, latest);
  const auto midnight = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(midnight);
  const std::chrono::hh_mm_ss clock(time - midnight);
  std::string text = "0000-00-00T00:00:00Z";
  writeDigits(text, 0, 4, static_cast<int>(date.year()));
  writeDigits(text, 5, 2, static_cast<unsigned>(date.month()));
  writeDigits(text, 8, 2, static_cast<unsigned>(date.day()));
  writeDigits(text, 11, 2, clock.hours().count());
  writeDigits(text, 14, 2, clock.minutes().count());
  writeDigits(text, 17, 2, clock.seconds().count());
  return text;
}

}  // namespace kh
