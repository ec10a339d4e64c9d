#pragma once

#include "base/http.h"
#include "base/loop.h"

namespace kh {

/// The production HttpClient, on cpprestsdk. An unusable endpoint fails each request with the reason.
std::unique_ptr<HttpClient> makeRestClient(Loop& loop, const Endpoint& endpoint);

}  // namespace kh
