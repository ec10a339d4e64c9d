#pragma once

#include <string>
#include <vector>

#include "base/format/time.h"

namespace kh::checks {

/// What a resolver says of a name.
struct Lookup {
  std::vector<std::string> addresses;
  /// Why there are none.
  std::string failure;
  /// The resolver answered that there are none, as against failing or saying nothing.
  bool absent = false;
  Duration took{};
};

/// Whether the C library takes it for an address, as it does `10.1`, and so asks no resolver.
bool isAddress(const std::string& name);

/// As any program would, through the C library. It blocks, and cannot be cancelled.
Lookup askSystemResolver(const std::string& name);

}  // namespace kh::checks
