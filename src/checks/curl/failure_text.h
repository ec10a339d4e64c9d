#pragma once

#include <curl/curl.h>

#include <string>

namespace kh::checks::curl {

/// Why a transfer failed, in fixed words. libcurl's `detail` can hold a URL, a proxy's password or a server's text, so
/// only the number of a TLS error is read from it.
std::string describeFailure(CURLcode result, int systemError, const std::string& detail);

}  // namespace kh::checks::curl
