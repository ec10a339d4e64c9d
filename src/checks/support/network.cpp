#include "checks/support/network.h"

#include <netdb.h>
#include <sys/socket.h>

#include <cerrno>
#include <system_error>

#include "base/format/text.h"

namespace kh::checks {
namespace {

constexpr std::chrono::milliseconds kSlice = 50ms;
constexpr Duration kConnectTimeout = 10s;
// UDP has no handshake. A closed port shows only by the error that comes back for a datagram.
constexpr Duration kWaitForRefusal = 1s;

Error systemError(int code) {
  return {std::generic_category().message(code)};
}

}  // namespace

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

  pollfd wanted{.fd = descriptor, .events = static_cast<short>(udp ? POLLIN : POLLOUT)};
  const bool answered = awaitSockets(steps, "connecting to " + joinHostPort(address, port), {&wanted, 1},
                                     udp ? kWaitForRefusal : kConnectTimeout);
  if (!answered && !udp) return Error{"no answer within " + formatDuration(kConnectTimeout)};
  int code = 0;
  socklen_t size = sizeof code;
  getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &code, &size);
  // Only a connection that was made can be reset.
  if (code != 0 && code != ECONNRESET && code != EPIPE) return systemError(code);
  return connection;
}

bool awaitSockets(BlockingSteps& steps, const std::string& activity, std::span<pollfd> sockets, Duration time) {
  const MonoTime end = steps.loop().mono() + time;
  do {
    // The wait is cut into slices, between which the loop sees signals and the time limit.
    steps.sleep(activity, 0s);
    if (poll(sockets.data(), sockets.size(), static_cast<int>(kSlice.count())) > 0) return true;
  } while (steps.loop().mono() < end);
  return false;
}

Lookup resolve(BlockingSteps& steps, const std::string& name) {
  Lookup lookup;
  steps.await("resolving " + name, [&](const std::function<void()>& done) {
    return inBackground(
        steps.loop(), [name] { return askSystemResolver(name); },
        [&lookup, done](Lookup found) {
          lookup = std::move(found);
          done();
        });
  });
  return lookup;
}

}  // namespace kh::checks
