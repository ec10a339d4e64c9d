#pragma once

#include <sys/socket.h>

#include <string>
#include <vector>

#include "base/format/time.h"

namespace kh::checks {

/// What a resolver says of a name.
struct Lookup {
  std::vector<std::string> addresses;
  /// Why there are no addresses.
  std::string failure;
  /// True if the resolver answered that the name has no address, and false if it failed or was silent.
  bool absent = false;
  Duration took{};
};

/// Whether the C library takes the name for an address, as it does `10.1`, and so asks no resolver.
bool isAddress(const std::string& name);
std::string formatAddress(const sockaddr* address, socklen_t size);

/// Resolves a name through the C library, as any program would. It blocks, and cannot be cancelled.
Lookup askSystemResolver(const std::string& name);

}  // namespace kh::checks
