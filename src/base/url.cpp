#include "base/url.h"

#include <algorithm>
#include <limits>

#include "base/text.h"

namespace kh {
namespace {

constexpr auto npos = std::string_view::npos;

/// Removes and returns what comes before the position.
std::string_view takeUntil(std::string_view& text, std::size_t position) {
  const std::string_view taken = text.substr(0, position);
  text.remove_prefix(taken.size());
  return taken;
}

}  // namespace

Expected<HostPort> parseHostPort(std::string_view text) {
  HostPort result;
  if (text.starts_with('[')) {
    const std::size_t end = text.find(']');
    if (end == npos) return Error{"the IPv6 address lacks its closing bracket"};
    result.host = takeUntil(text, end + 1).substr(1, end - 1);
  } else {
    if (std::ranges::count(text, ':') > 1) return Error{"an IPv6 address must be in brackets, as in [::1]:80"};
    result.host = takeUntil(text, text.find(':'));
  }
  if (text.empty()) return result;
  const auto port = text.starts_with(':') ? parseInteger(text.substr(1)) : std::nullopt;
  if (!port || *port < 0 || *port > std::numeric_limits<std::uint16_t>::max()) {
    return Error{"the port must be a number from 0 to 65535"};
  }
  result.port = static_cast<std::uint16_t>(*port);
  return result;
}

Expected<Url> parseUrl(std::string_view text) {
  const std::string scheme = lowerCase(takeUntil(text, text.find("://")));
  if (text.empty() || (scheme != "http" && scheme != "https")) return Error{"it must start with http:// or https://"};
  if (text.find_first_of("?# \t\r\n") != npos) return Error{"it must have no query, fragment or white space"};
  text.remove_prefix(std::string_view("://").size());

  Url url{.tls = scheme == "https"};
  std::string_view authority = takeUntil(text, text.find('/'));
  if (const std::size_t at = authority.rfind('@'); at != npos) {
    std::string_view account = takeUntil(authority, at);
    authority.remove_prefix(1);
    url.user = percentDecode(takeUntil(account, account.find(':')));
    if (!account.empty()) url.password = percentDecode(account.substr(1));
  }
  const auto address = parseHostPort(authority);
  if (!address) return Error{address.error()};
  if (address->host.empty()) return Error{"it names no host"};
  if (address->port == 0) return Error{"its port must not be 0"};
  url.host = address->host;
  url.port = address->port.value_or(url.tls ? 443 : 80);
  url.authority = authority;
  url.path = text.substr(0, text.find_last_not_of('/') + 1);
  return url;
}

Expected<Link> parseLink(std::string_view text) {
  text = text.substr(0, text.find('#'));
  const std::size_t scheme = text.find("://");
  const std::size_t end =
      std::min(text.find_first_of("/?", scheme == std::string_view::npos ? 0 : scheme + 3), text.size());
  Link link{.origin = std::string(text.substr(0, end)), .target = text.substr(end).starts_with('/') ? "" : "/"};
  const Expected<Url> url = parseUrl(link.origin);
  if (!url) return Error{url.error()};
  for (const char& character : text.substr(end)) {
    const bool reserved = std::string_view("%/?:@!$&'()*+,;=").find(character) != std::string_view::npos;
    link.target += reserved ? std::string(1, character) : percentEncode({&character, 1});
  }
  link.server = *url;
  link.shown = (url->tls ? "https://" : "http://") + url->authority + link.target.substr(0, link.target.find('?'));
  return link;
}

}  // namespace kh
