#pragma once

#include <unistd.h>

#include "base/async/handle.h"

namespace kh::checks {

struct Socket {
  static Socket owning(int descriptor) {
    return {.descriptor = descriptor, .closing = Handle([descriptor] { close(descriptor); })};
  }

  int descriptor = -1;
  Handle closing;
};

}  // namespace kh::checks
