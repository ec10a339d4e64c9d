#pragma once

#include <algorithm>

#include "http/client/client.h"

namespace kh {

/// The wait that an answer asks for, in seconds or by a date, up to an hour.
inline Duration readRetryAfter(const HttpResponse& response, WallTime now) {
  const std::string value = valueAt(response.headers, "retry-after");
  const std::optional<WallTime> date = parseHttpDate(value);
  const std::chrono::seconds wait = date ? std::chrono::ceil<std::chrono::seconds>(*date - now)
                                         : std::chrono::seconds(parseInteger(value).value_or(0));
  return std::clamp<std::chrono::seconds>(wait, 0s, 1h);
}

}  // namespace kh
