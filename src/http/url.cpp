#include "http/url.h"

#include <glib.h>

#include <algorithm>

namespace kh {
namespace {

// GLib's own messages repeat the URL, which may hold a password.
constexpr const char* kBadAuthority =
    "the port must be a number from 0 to 65535, and an IPv6 address must be in brackets, as in [::1]:80";

/// The parts of a URL, still percent-encoded.
struct Components {
  std::string user;
  std::string password;
  HostPort address;
  std::string path;
  std::string query;
};

std::optional<Components> split(const std::string& text) {
  // Parsing is relaxed, as people leave `@` and `%` in passwords unescaped.
  constexpr auto kFlags =
      static_cast<GUriFlags>(G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_HAS_PASSWORD | G_URI_FLAGS_ENCODED);
  g_autofree char* user = nullptr;
  g_autofree char* password = nullptr;
  g_autofree char* host = nullptr;
  g_autofree char* path = nullptr;
  g_autofree char* query = nullptr;
  int port = -1;
  if (g_uri_split_with_user(text.c_str(), kFlags, nullptr, &user, &password, nullptr, &host, &port, &path, &query,
                            nullptr, nullptr) == FALSE) {
    return std::nullopt;
  }
  const auto copy = [](const char* part) { return std::string(part != nullptr ? part : ""); };
  const auto givenPort = port >= 0 ? std::optional(static_cast<std::uint16_t>(port)) : std::nullopt;
  return Components{copy(user), copy(password), {copy(host), givenPort}, copy(path), copy(query)};
}

}  // namespace

Expected<HostPort> parseHostPort(std::string_view text) {
  const auto parts = split("//" + std::string(text));
  if (!parts || text.find_first_of("/?#@;") != std::string_view::npos) return Error{kBadAuthority};
  return parts->address;
}

std::string joinHostPort(const std::string& host, std::optional<std::int64_t> port) {
  const bool needsBrackets = host.find(':') != std::string::npos && !host.starts_with('[');
  return (needsBrackets ? "[" + host + "]" : host) + (port ? ":" + std::to_string(*port) : "");
}

Expected<Url> parseUrl(std::string_view text) {
  const bool tls = lowerCase(text).starts_with("https://");
  if (!tls && !lowerCase(text).starts_with("http://")) return Error{"it must start with http:// or https://"};
  if (text.find_first_of("?# \t\r\n") != std::string::npos)
    return Error{"it must have no query, fragment or white space"};
  const auto parts = split(std::string(text));
  if (!parts || parts->path.starts_with(';')) return Error{kBadAuthority};
  const auto& [host, port] = parts->address;
  if (host.empty()) return Error{"it names no host"};
  // GLib decodes a host's escapes, and the client would read the result as a URL again.
  if (host.find_first_of("/?#@\\ ") != std::string::npos) return Error{"its host has an escaped delimiter"};
  if (port == 0) return Error{"its port must not be 0"};
  return Url{.tls = tls,
             .user = percentDecode(parts->user),
             .password = percentDecode(parts->password),
             .host = host,
             .port = port.value_or(tls ? 443 : 80),
             .authority = joinHostPort(host, port),
             .path = parts->path.substr(0, parts->path.find_last_not_of('/') + 1)};
}

Expected<Link> parseLink(std::string_view text) {
  // The target is cut off by hand, as GLib would normalise its escapes and a server may check a signature over them.
  text = text.substr(0, text.find('#'));
  const std::size_t end = std::min(text.find_first_of("/?", text.find("://") + 3), text.size());
  const Expected<Url> url = parseUrl(text.substr(0, end));
  if (!url) return Error{url.error()};
  const std::string target =
      (text.substr(end).starts_with('/') ? "" : "/") + percentEncode(text.substr(end), "%/?:@!$&'()*+,;=");
  return Link{.origin = std::string(text.substr(0, end)),
              .server = *url,
              .target = target,
              .shown = url->withoutAccount() + target.substr(0, target.find('?'))};
}

Expected<Link> resolveLink(const Link& from, const std::string& reference) {
  constexpr auto kFlags = static_cast<GUriFlags>(G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_ENCODED);
  const g_autofree char* resolved =
      g_uri_resolve_relative((from.origin + from.target).c_str(), reference.c_str(), kFlags, nullptr);
  return resolved != nullptr ? parseLink(resolved) : Error{kBadAuthority};
}

RequestTarget parseTarget(const std::string& target) {
  // A client that believes it speaks to a proxy sends the whole URL.
  const bool whole = target.starts_with("http://") || target.starts_with("https://");
  const Components parts = split(whole ? target : "//host/" + target).value_or(Components());
  RequestTarget parsed{.path = "/" + join(splitList(parts.path, '/'), "/")};
  for (std::string& pair : splitList(parts.query, '&')) {
    std::ranges::replace(pair, '+', ' ');
    const std::size_t equals = pair.find('=');
    parsed.query.emplace(percentDecode(pair.substr(0, equals)),
                         equals == std::string::npos ? "" : percentDecode(pair.substr(equals + 1)));
  }
  return parsed;
}

}  // namespace kh
