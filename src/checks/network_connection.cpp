#include "checks/catalog.h"
#include "checks/support/dropped_connection.h"
#include "checks/support/network.h"
#include "http/url.h"

namespace kh::checks {
namespace {

enum class AddressFamily : std::uint8_t { Any, Ipv4, Ipv6 };

bool dropsAtOnce(BlockingSteps& steps, const Socket& connection) {
  pollfd wanted{.fd = connection.descriptor, .events = POLLIN};
  return awaitSockets(steps, "watching the connection", {&wanted, 1}, kDropWindow) && wasDropped(connection.descriptor);
}

Expected<Socket> connectToAny(BlockingSteps& steps, const HostPort& target, const Lookup& lookup, Protocol protocol,
                              AddressFamily family) {
  if (lookup.addresses.empty()) return Error{"its name does not resolve: " + lookup.failure};
  std::vector<std::string> failures;
  for (const std::string& address : lookup.addresses) {
    const AddressFamily own = address.find(':') == std::string::npos ? AddressFamily::Ipv4 : AddressFamily::Ipv6;
    if (family != AddressFamily::Any && family != own) continue;
    Expected<Socket> connection = connectTo(steps, address, target.port.value_or(0), protocol);
    if (connection) return connection;
    failures.push_back(connection.error() + (address == target.host ? "" : " (" + address + ")"));
  }
  return Error{failures.empty() ? "it has no address of that family" : join(failures, ", ")};
}

}  // namespace

void checkNetworkConnection(Context& context) {
  const std::string target = context.variables.text("CONNECTION_TARGET");
  const bool mustBeUnreachable = context.variables.flag("CONNECTION_TARGET_UNREACHABLE");
  const bool closesAtOnce = context.variables.flag("CONNECTION_TARGET_CLOSES_AT_ONCE");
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
  const Lookup lookup = resolve(context.steps, address->host);
  if (mustBeUnreachable && lookup.addresses.empty() && !lookup.absent)
    throw Failure("cannot tell whether " + target + " is unreachable, as the resolver failed: " + lookup.failure);
  Expected<Socket> connection = connectToAny(context.steps, *address, lookup, protocol, family);
  if (connection && protocol == Protocol::Tcp && !closesAtOnce && dropsAtOnce(context.steps, *connection))
    connection =
        Error{kDroppedAtOnce + std::string("; if the server itself does that, set CONNECTION_TARGET_CLOSES_AT_ONCE")};
  const std::string reached = protocol == Protocol::Udp ? " does not refuse a datagram" : " can be reached";
  const std::string finding = target + (connection ? reached : " cannot be reached: " + connection.error());
  if (static_cast<bool>(connection) != mustBeUnreachable) {
    Context::say(finding);
  } else {
    context.fail(finding + (mustBeUnreachable ? ", though CONNECTION_TARGET_UNREACHABLE is true" : ""));
  }
}

}  // namespace kh::checks
