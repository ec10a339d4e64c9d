#include "http/client/proxy.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/format/text.h"

namespace kh {
namespace {

/// The bits of an IPv4 or IPv6 address, the most significant first. Empty for any other text.
std::vector<bool> addressBits(const std::string& text) {
  std::array<unsigned char, sizeof(in6_addr)> bytes{};
  const bool isIpv6 = text.find(':') != std::string::npos;
  if (inet_pton(isIpv6 ? AF_INET6 : AF_INET, text.c_str(), bytes.data()) != 1) return {};
  std::vector<bool> bits(isIpv6 ? 128 : 32);
  for (std::size_t i = 0; i < bits.size(); ++i) bits[i] = (bytes[i / 8] & (0x80U >> (i % 8))) != 0;
  return bits;
}

/// `network` is an address, with or without a prefix length.
bool isInNetwork(const std::vector<bool>& address, const std::string& network) {
  const std::size_t slash = network.find('/');
  const std::vector<bool> first = addressBits(network.substr(0, slash));
  const auto length = slash == std::string::npos ? std::ssize(first) : parseInteger(network.substr(slash + 1));
  return first.size() == address.size() && length && *length >= 0 && *length <= std::ssize(first) &&
         std::equal(first.begin(), first.begin() + *length, address.begin());
}

bool matches(const Url& server, std::string pattern) {
  const std::string host = lowerCase(server.host);
  if (pattern == "*") return true;
  if (pattern.starts_with("*.")) pattern.erase(0, 1);
  if (const auto parts = parseHostPort(pattern)) {
    if (parts->host.empty() || (parts->port && *parts->port != server.port)) return false;
    pattern = parts->host;
  }
  if (const std::vector<bool> address = addressBits(host); !address.empty()) return isInNetwork(address, pattern);
  return pattern.starts_with('.') ? host.ends_with(pattern) : host == pattern || host.ends_with('.' + pattern);
}

std::string inEitherCase(const Environment& environment, const std::string& name) {
  return environment(name).value_or(environment(lowerCase(name)).value_or(""));
}

bool isExempt(const Url& server, const Environment& environment) {
  if (lowerCase(server.host) == "localhost") return true;
  return std::ranges::any_of(splitList("127.0.0.0/8,::1," + inEitherCase(environment, "NO_PROXY")),
                             [&](const std::string& pattern) { return matches(server, lowerCase(pattern)); });
}

}  // namespace

ProxySetting::ProxySetting(std::string_view text, std::string setBy) : url(text), source(std::move(setBy)) {
  if (url.find("://") == std::string::npos) url.insert(0, "http://");
}

bool ProxySetting::cutsPassword() const {
  return url.find('@', url.find_first_of("/?#", url.find("://") + 3)) != std::string::npos;
}

Error ProxySetting::refusal() const {
  return {source + " must be a URL such as http://proxy:3128" +
          (cutsPassword() ? ", with any /, ? or # in its password percent-encoded"
                          : "; SOCKS and https:// proxies are not supported")};
}

std::optional<ProxySetting> proxyFromEnvironment(const Url& server, const Environment& environment) {
  const std::string variable = server.tls ? "HTTPS_PROXY" : "HTTP_PROXY";
  const std::string proxy = inEitherCase(environment, variable);
  if (isBlank(proxy) || isExempt(server, environment)) return std::nullopt;
  return ProxySetting(trim(proxy), "the variable " + variable);
}

Expected<std::string> chooseProxy(const Url& server, std::string_view configured, const Environment& environment) {
  const std::optional<ProxySetting> setting =
      configured.empty() ? proxyFromEnvironment(server, environment) : ProxySetting(configured, "proxy-url");
  if (!setting) return std::string();
  const auto parsed = parseUrl(setting->url);
  if (!parsed || parsed->tls || setting->cutsPassword()) return setting->refusal();
  return setting->url;
}

}  // namespace kh
