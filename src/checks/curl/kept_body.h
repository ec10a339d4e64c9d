#pragma once

#include "checks/curl/exchange.h"

namespace kh::checks::curl {

/// Makes an answer whose kept body is still gzipped into one that came plain, or into a failure. A few KiB can hold
/// megabytes, so this belongs in Transfers::compute().
void inflateKeptBody(const Request& request, Answer& answer);

}  // namespace kh::checks::curl
