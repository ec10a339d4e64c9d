#pragma once

#include "web/exchange.h"

namespace kh::web {

bool acceptsGzip(const Request& request);
/// The response with its body compressed.
Response gzipped(Response response);

}  // namespace kh::web
