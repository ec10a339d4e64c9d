#include "checks/catalog.h"
#include "checks/support/network.h"
#include "http/url.h"

namespace kh::checks {

void checkNetworkConnection(Context& context) {
  const std::string target = context.variables.text("CONNECTION_TARGET");
  const bool mustBeUnreachable = context.variables.flag("CONNECTION_TARGET_UNREACHABLE");
  const std::size_t separator = target.find("://");
  std::string scheme = separator == std::string::npos ? "tcp" : lowerCase(target.substr(0, separator));
  AddressFamily family = AddressFamily::Any;
  if (scheme.ends_with('4')) family = AddressFamily::Ipv4;
  if (scheme.ends_with('6')) family = AddressFamily::Ipv6;
  if (family != AddressFamily::Any) scheme.pop_back();
  const auto address = parseHostPort(separator == std::string::npos ? target : target.substr(separator + 3));
  if ((scheme != "tcp" && scheme != "udp") || !address || address->host.empty() || address->port.value_or(0) == 0) {
    context.variables.refuse("CONNECTION_TARGET", "tcp://host:port, udp://host:port or host:port");
  }

  const Protocol protocol = scheme == "udp" ? Protocol::Udp : Protocol::Tcp;
  const Expected<Socket> connection = connectTo(context.steps, address->host, *address->port, protocol, family);
  const std::string reached = protocol == Protocol::Udp ? " does not refuse a datagram" : " can be reached";
  const std::string finding = target + (connection ? reached : " cannot be reached: " + connection.error());
  if (static_cast<bool>(connection) != mustBeUnreachable) {
    Context::say(finding);
  } else {
    context.fail(finding + (mustBeUnreachable ? ", though CONNECTION_TARGET_UNREACHABLE is true" : ""));
  }
}

}  // namespace kh::checks
