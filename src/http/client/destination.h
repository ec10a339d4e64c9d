#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/expected.h"
#include "http/client/client.h"
#include "http/client/tls.h"
#include "http/url.h"

namespace kh {

/// An Endpoint, parsed and ready to connect to.
struct Destination {
  static Expected<Destination> parse(const Endpoint& endpoint);

  /// What the socket connects to: the proxy if there is one, or else the server.
  [[nodiscard]] const Url& peer() const { return proxy ? *proxy : url; }
  [[nodiscard]] std::string describePeer() const { return (proxy ? "the proxy " : "") + peer().authority; }
  /// Loads the CAs, and returns the peer's addresses, or none if the look-up fails. The call may block.
  [[nodiscard]] std::vector<std::string> prepare() const;

  Url url;
  std::optional<Url> proxy;
  /// Null for an http:// URL.
  std::shared_ptr<ClientTls> tls;
  bool verifiesServer = true;
};

}  // namespace kh
