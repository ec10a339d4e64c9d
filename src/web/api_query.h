#pragma once

#include <optional>
#include <string>

#include "base/expected.h"
#include "run/kind.h"
#include "web/exchange.h"
#include "web/target.h"

namespace kh::web {

/// The parameters of a request to `/api/*`. Each is a valid Kubernetes name, or empty where it may be left out.
struct ApiQuery {
  kube::Key check;
  std::optional<run::Kind> kind;
  std::string pod;
  std::string container;
};

/// The error names the parameter.
Expected<ApiQuery> readApiQuery(const Target& target, bool needsPod);
/// The value for an Authorization header, if the request has a bearer token.
std::optional<std::string> readBearer(const Request& request);
/// Whether a browser sent it on behalf of another site.
bool isCrossSite(const Request& request);

}  // namespace kh::web
