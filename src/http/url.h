#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/expected.h"
#include "base/format/text.h"

namespace kh {

struct HostPort {
  /// An IPv6 address is without its brackets.
  std::string host;
  std::optional<std::uint16_t> port;
};

/// Reads `host`, `host:80`, `[::1]:80` or `:80`.
Expected<HostPort> parseHostPort(std::string_view text);
/// Writes `host:port`, with an IPv6 address in brackets.
std::string joinHostPort(const std::string& host, std::optional<std::int64_t> port);

struct Url {
  bool tls = false;
  /// The user and the password are percent-decoded.
  std::string user;
  std::string password;
  /// An IPv6 address is without its brackets.
  std::string host;
  std::uint16_t port = 0;
  /// Host and port as they were written: what a Host header holds.
  std::string authority;
  /// Empty, or with a slash at its start and none at its end.
  std::string path;

  [[nodiscard]] std::string withoutAccount() const { return (tls ? "https://" : "http://") + authority + path; }
};

/// Reads `http[s]://[user:password@]host[:port][/path]`. The error never repeats the text, which may hold a password.
Expected<Url> parseUrl(std::string_view text);

/// A URL as a person gives it, cut into what an Endpoint and an HttpRequest take.
struct Link {
  /// Scheme, any user and password, host and port.
  std::string origin;
  /// The origin, taken apart.
  Url server;
  /// Path and query, with what cannot be sent escaped.
  std::string target;
  /// For messages: without the password and the query, which may be secret.
  std::string shown;
};

Expected<Link> parseLink(std::string_view text);
/// Resolves a relative reference against a link, as RFC 3986 says.
Expected<Link> resolveLink(const Link& from, const std::string& reference);

/// What a request to our server asks for.
struct RequestTarget {
  /// Without a trailing slash, unless it is the root.
  std::string path;
  /// Names and values are percent-decoded. A repeated parameter has its first value.
  StringMap query;

  [[nodiscard]] std::string parameter(std::string_view name) const { return valueAt(query, name); }
};

RequestTarget parseTarget(const std::string& target);

}  // namespace kh
