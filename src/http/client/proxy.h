#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/expected.h"
#include "base/files.h"
#include "http/url.h"

namespace kh {

/// A proxy's URL, not yet parsed. It may hold a password, so no message shows it.
struct ProxySetting {
  /// `http://` is added if the text has no scheme.
  ProxySetting(std::string_view text, std::string setBy);

  /// Whether a `/`, `?` or `#` comes before an `@`. A parser would then take a part of the account for the host.
  [[nodiscard]] bool cutsPassword() const;
  [[nodiscard]] Error refusal() const;

  std::string url;
  /// The variable or setting that the URL came from, for messages.
  std::string source;
};

/// The proxy in HTTPS_PROXY or HTTP_PROXY, unless the server is on loopback or matches NO_PROXY.
std::optional<ProxySetting> proxyFromEnvironment(const Url& server, const Environment& environment);

/// The URL of the proxy for this server, or empty for none. As with kubectl, the kubeconfig's `proxy-url` comes first,
/// then HTTPS_PROXY or HTTP_PROXY, which spare loopback addresses and those in NO_PROXY.
Expected<std::string> chooseProxy(const Url& server, std::string_view configured, const Environment& environment);

}  // namespace kh
