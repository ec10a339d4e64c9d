#pragma once

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

#include "base/async/handle.h"
#include "base/format/time.h"

namespace kh::checks {

struct Socket {
  static Socket owning(int descriptor) {
    return {.descriptor = descriptor, .closing = Handle([descriptor] { close(descriptor); })};
  }

  int descriptor = -1;
  Handle closing;
};

/// A service mesh's sidecar accepts every connection, and drops it when the target is down. So a connection counts
/// only if it brings a byte, or stays open for a moment.
inline constexpr Duration kDropWindow = 200ms;
inline constexpr const char* kDroppedAtOnce =
    "it was closed at once with no byte sent, as a proxy does when its target is down";

/// Whether the peer has closed or reset the connection without sending anything.
inline bool wasDropped(int descriptor) {
  char byte = 0;
  const ssize_t count = recv(descriptor, &byte, 1, MSG_PEEK | MSG_DONTWAIT);
  return count == 0 || (count < 0 && errno != EAGAIN);
}

}  // namespace kh::checks
