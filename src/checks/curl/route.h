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

}  // namespace kh::checks::curl
