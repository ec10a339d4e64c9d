#include "http/client/destination.h"

#include "base/format/text.h"
#include "http/client/name_lookup.h"

namespace kh {

Expected<Destination> Destination::parse(const Endpoint& endpoint) {
  const auto server = parseUrl(endpoint.url);
  if (!server) return Error{"the server's URL is unusable: " + server.error()};
  Destination destination{.url = *server, .verifiesServer = !endpoint.skipTlsVerification};
  if (!endpoint.proxyUrl.empty()) {
    if (!lowerCase(endpoint.proxyUrl).starts_with("http://")) return Error{"only an http:// proxy is supported"};
    const auto parsed = parseUrl(endpoint.proxyUrl);
    if (!parsed) return Error{"the proxy's URL is unusable: " + parsed.error()};
    destination.proxy = *parsed;
  }
  if (server->tls) {
    const auto loaded = ClientTls::load(endpoint, server->host);
    if (!loaded) return Error{loaded.error()};
    destination.tls = *loaded;
  }
  return destination;
}

std::vector<std::string> Destination::prepare() const {
  if (tls) tls->loadSystemAuthorities();
  return lookUpName(peer().host);
}

}  // namespace kh
