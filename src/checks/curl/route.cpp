#include "checks/curl/route.h"

#include "http/client/proxy.h"

namespace kh::checks::curl {

Expected<Route> routeOf(const Request& request) {
  const ParsedUrl& url = request.url;
  Route route{.site = request.depth == Depth::Connect ? url.withoutTls() : url};
  if (request.depth != Depth::Http) return route;

  if (const std::string name = valueAt(request.headers, "host"); url.tls() && !name.empty()) {
    const Expected<ParsedUrl> named = ParsedUrl::parse("https://" + name);
    if (!named) return Error{"the Host header is no host's name: " + named.error()};
    route.site = url.withHostOf(*named);
    route.address = joinHostPort(url.host(), url.port());
  }
  const Url server{.tls = url.tls(), .host = url.host(), .port = url.port()};
  if (const auto setting = proxyFromEnvironment(server, processEnvironment()); setting && request.usesProxy) {
    const Expected<ParsedUrl> proxy = ParsedUrl::parse(setting->url);
    if (!proxy || proxy->tls() || setting->cutsPassword()) return setting->refusal();
    route.proxy = *proxy;
  }
  return route;
}

}  // namespace kh::checks::curl
