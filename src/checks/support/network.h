#pragma once

#include <poll.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/async/blocking_steps.h"
#include "base/expected.h"
#include "http/url.h"

/// Names and connections. An Error is a finding about the target; running out of time throws, as everywhere.
namespace kh::checks {

/// False if none became ready in time.
bool awaitSockets(BlockingSteps& steps, const std::string& activity, std::span<pollfd> sockets, Duration time);

/// A name's addresses, by the machine's settings or, given `address:port`, from that server alone.
Expected<std::vector<std::string>> resolve(BlockingSteps& steps, const std::string& name,
                                           const std::string& server = {});

struct Socket {
  int descriptor = -1;
  Handle closing;
};

enum class Protocol : std::uint8_t { Tcp, Udp };
enum class AddressFamily : std::uint8_t { Any, Ipv4, Ipv6 };

/// Tries each of the host's addresses in that family. The socket does not block.
Expected<Socket> connectTo(BlockingSteps& steps, const std::string& host, std::uint16_t port, Protocol protocol,
                           AddressFamily family = AddressFamily::Any);

}  // namespace kh::checks
