#pragma once

#include <poll.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/async/blocking_steps.h"
#include "base/expected.h"
#include "checks/support/socket.h"
#include "checks/support/system_resolver.h"
#include "http/url.h"

/// Names and connections. An Error is a finding about the target; running out of time throws, as everywhere.
namespace kh::checks {

/// Returns false if no socket became ready in time.
bool awaitSockets(BlockingSteps& steps, const std::string& activity, std::span<pollfd> sockets, Duration time);

/// Resolves a name as any program in this pod would.
Lookup resolve(BlockingSteps& steps, const std::string& name);
/// Resolves a name by the pod's search domains, but asks only the server at `address:port`.
Lookup resolveOn(BlockingSteps& steps, const std::string& name, const std::string& server);

enum class Protocol : std::uint8_t { Tcp, Udp };

/// The socket does not block.
Expected<Socket> connectTo(BlockingSteps& steps, const std::string& address, std::uint16_t port, Protocol protocol);

}  // namespace kh::checks
