#pragma once

#include "checks/curl/exchange.h"

namespace kh::checks::curl {

/// How a request gets to its server.
struct Route {
  /// The site's host is the name that TLS asks for and verifies. That is the Host header's, as a server chooses the
  /// certificate by the one and the site by the other.
  ParsedUrl site;
  /// The `host:port` to connect to, if the site's host is not the request's.
  std::string address;
  std::optional<ParsedUrl> proxy;
};

Expected<Route> routeOf(const Request& request);

/// The request that a redirect asks for. libcurl's own following would keep a PUT's method, send every header on to
/// another origin, and choose the proxy otherwise than Go, and so v2, does.
Expected<Request> redirected(Request request, int status, const std::string& location);

}  // namespace kh::checks::curl
