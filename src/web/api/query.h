#pragma once

#include <optional>
#include <string>

#include "base/expected.h"
#include "http/server/handler.h"
#include "http/url.h"
#include "run/model/kind.h"

namespace kh::web {

/// The parameters of a request to `/api/*`. Each is a valid Kubernetes name, or empty where it may be left out.
struct ApiQuery {
  kube::Key check;
  std::optional<run::Kind> kind;
  std::string pod;
  std::string container;
  /// Only so many of the last lines of a log.
  std::optional<std::int64_t> tailLines;
};

/// The error names the parameter.
Expected<ApiQuery> readApiQuery(const RequestTarget& target, bool needsPod);
/// The value for an Authorization header, if the request has a bearer token.
std::optional<std::string> readBearer(const http::Request& request);
/// Whether a browser sent it on behalf of another site.
bool isCrossSite(const http::Request& request);

}  // namespace kh::web
