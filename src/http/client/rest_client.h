#pragma once

#include <memory>

#include "base/async/asio_loop.h"
#include "http/client/client.h"

namespace kh {

/// The production HttpClient, on cpprestsdk. An unusable endpoint fails each request with the reason.
std::unique_ptr<HttpClient> makeRestClient(AsioLoop& loop, const Endpoint& endpoint);

}  // namespace kh
