#pragma once

#include <string>
#include <string_view>

#include "base/expected.h"
#include "base/files.h"
#include "http/url.h"

namespace kh {

/// The URL of the proxy for this server, or empty for none. As with kubectl, the kubeconfig's `proxy-url` comes first,
/// then HTTPS_PROXY or HTTP_PROXY, which spare loopback addresses and those in NO_PROXY.
Expected<std::string> chooseProxy(const Url& server, std::string_view configured, const Environment& environment);

}  // namespace kh
