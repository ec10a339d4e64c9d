#pragma once

#include "base/http.h"
#include "base/loop.h"

namespace boost::asio {
class io_context;
}

namespace kh {

/// Where the library's work waits. It has no threads of its own: AsioLoop runs it.
boost::asio::io_context& restContext();

/// The production HttpClient, on cpprestsdk. An unusable endpoint fails each request with the reason.
std::unique_ptr<HttpClient> makeRestClient(Loop& loop, const Endpoint& endpoint);

}  // namespace kh
