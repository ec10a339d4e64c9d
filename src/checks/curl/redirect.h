#pragma once

#include "checks/curl/exchange.h"

namespace kh::checks::curl {

/// The request that a redirect asks for. libcurl's own following would keep a PUT's method, send every header on to
/// another origin, and choose the proxy otherwise than Go, and so v2, does.
Expected<Request> redirected(Request request, int status, const std::string& location);

}  // namespace kh::checks::curl
