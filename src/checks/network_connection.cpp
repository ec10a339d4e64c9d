#include <netdb.h>
#include <poll.h>

#include <system_error>

#include "checks/catalog.h"
#include "checks/support/resolve.h"
#include "checks/support/socket.h"
#include "http/url.h"

namespace kh::checks {
namespace {

constexpr std::chrono::milliseconds kSlice = 50ms;
constexpr Duration kConnectTimeout = 10s;
// UDP has no handshake. A closed port shows only by the error that comes back for a datagram.
constexpr Duration kWaitForRefusal = 1s;

enum class Protocol : std::uint8_t { Tcp, Udp };
enum class AddressFamily : std::uint8_t { Any, Ipv4, Ipv6 };

Error systemError(int code) {
  return {std::generic_category().message(code)};
}

/// Returns false if the socket did not become ready in time.
bool awaitSocket(BlockingSteps& steps, const std::string& activity, pollfd wanted, Duration time) {
  for (const MonoTime end = steps.loop().mono() + time; steps.loop().mono() < end;) {
    // The wait is cut into slices, between which the loop sees signals and the time limit.
    steps.sleep(activity, 0s);
    if (poll(&wanted, 1, static_cast<int>(kSlice.count())) > 0) return true;
  }
  return poll(&wanted, 1, 0) > 0;
}

bool dropsAtOnce(BlockingSteps& steps, const Socket& connection) {
  const pollfd wanted{.fd = connection.descriptor, .events = POLLIN};
  return awaitSocket(steps, "watching the connection", wanted, kDropWindow) && wasDropped(connection.descriptor);
}

Expected<Socket> connectTo(BlockingSteps& steps, const std::string& address, std::uint16_t port, Protocol protocol) {
  const bool udp = protocol == Protocol::Udp;
  const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = udp ? SOCK_DGRAM : SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(address.c_str(), std::to_string(port).c_str(), &hints, &found) != 0) return Error{"not an address"};
  const Handle release([found] { freeaddrinfo(found); });
  const int descriptor = socket(found->ai_family, found->ai_socktype | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (descriptor < 0) return systemError(errno);
  Socket connection = Socket::owning(descriptor);
  if (connect(descriptor, found->ai_addr, found->ai_addrlen) != 0 && errno != EINPROGRESS) return systemError(errno);
  if (udp && send(descriptor, "", 0, 0) < 0) return systemError(errno);

  const pollfd wanted{.fd = descriptor, .events = static_cast<short>(udp ? POLLIN : POLLOUT)};
  const bool answered = awaitSocket(steps, "connecting to " + joinHostPort(address, port), wanted,
                                    udp ? kWaitForRefusal : kConnectTimeout);
  if (!answered && !udp) return Error{"no answer within " + formatDuration(kConnectTimeout)};
  int code = 0;
  socklen_t size = sizeof code;
  getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &code, &size);
  // Only a connection that was made can be reset.
  if (code != 0 && code != ECONNRESET && code != EPIPE) return systemError(code);
  return connection;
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
