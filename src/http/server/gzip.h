#pragma once

#include "http/server/handler.h"

namespace kh::http {

bool acceptsGzip(const Request& request);
/// The response with its body compressed.
Response gzipped(Response response);

}  // namespace kh::http
