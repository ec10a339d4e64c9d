#include "checks/support/variables.h"

#include <algorithm>

#include "base/async/blocking_steps.h"

namespace kh::checks {

std::string Variables::text(const std::string& name, const std::optional<std::string>& fallback) const {
  const std::string value = verbatim(name);
  if (!isBlank(value)) return std::string(trim(value));
  if (!fallback) throw Failure("the variable " + name + " is not set");
  return *fallback;
}

void Variables::refuse(const std::string& name, const std::string& expected) const {
  const std::string value = verbatim(name);
  // A URL that was given by mistake may hold a password or a token.
  const bool mayBeUrl = value.find_first_of("@?") != std::string::npos || value.find("://") != std::string::npos;
  throw Failure("the variable " + name + " is " + (mayBeUrl ? "unusable" : quote(value)) + "; expected " + expected);
}

std::int64_t Variables::integer(const std::string& name, std::int64_t least, std::int64_t most,
                                std::optional<std::int64_t> fallback) const {
  if (fallback && !has(name)) return *fallback;
  const std::optional<std::int64_t> number = parseInteger(text(name));
  if (!number || *number < least || *number > most) {
    refuse(name, "a whole number from " + std::to_string(least) + " to " + std::to_string(most));
  }
  return *number;
}

std::uint16_t Variables::port(const std::string& name, std::optional<std::int64_t> fallback) const {
  return static_cast<std::uint16_t>(integer(name, 1, 65535, fallback));
}

bool Variables::flag(const std::string& name) const {
  const std::optional<bool> on = parseBoolean(text(name, "false"));
  if (!on) refuse(name, "true or false");
  return *on;
}

Duration Variables::duration(const std::string& name, std::optional<Duration> fallback) const {
  if (fallback && !has(name)) return *fallback;
  const std::optional<Duration> time = parseDuration(text(name));
  if (!time || *time < 0s) refuse(name, "a duration such as 90s or 10m");
  return *time;
}

std::vector<std::string> Variables::list(const std::string& name) const {
  std::string items = text(name, "");
  std::ranges::replace_if(items, [](char each) { return each == ' ' || each == '\n'; }, ',');
  return splitList(items);
}

StringMap Variables::pairs(const std::string& name) const {
  StringMap pairs;
  for (const std::string& pair : splitList(text(name, ""))) {
    const std::size_t equals = pair.find('=');
    // The value is not repeated, as it may be a secret meant for a container.
    if (equals == 0 || equals == std::string::npos)
      throw Failure("the variable " + name + " must be key=value,key=value");
    pairs.emplace(trim(pair.substr(0, equals)), trim(pair.substr(equals + 1)));
  }
  return pairs;
}

}  // namespace kh::checks
