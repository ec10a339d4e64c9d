#pragma once

#include "base/async/asio_loop.h"
#include "http/client/client.h"
#include "http/client/destination.h"

namespace kh {

/// Sends one request on a connection of its own, and never repeats it. Interim (1xx) responses are skipped. Once the
/// final status has arrived it stands, whatever becomes of the rest. The response has at most 4 KiB of the body.
Handle sendOnce(AsioLoop& loop, const Destination& destination, HttpRequest request, OnResponse done);

}  // namespace kh
