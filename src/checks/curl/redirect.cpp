#include "checks/curl/redirect.h"

namespace kh::checks::curl {
namespace {

bool mayHaveSecretsOf(const Url& to, const Url& from) {
  const bool upgraded = !from.tls && from.port == 80 && to.tls && to.port == 443;
  return lowerCase(to.host) == lowerCase(from.host) && (upgraded || (to.tls == from.tls && to.port == from.port));
}

}  // namespace

Expected<Request> redirected(Request request, int status, const std::string& location) {
  // Without the account, which is given below to whom it is due.
  Link from = request.link;
  from.origin = from.server.withoutAccount();
  Expected<Link> next = resolveLink(from, location);
  if (!next) return Error{"it redirects to an unusable URL: " + next.error()};
  if (!mayHaveSecretsOf(next->server, from.server)) {
    std::erase_if(request.headers, [](const auto& header) {
      return header.first != "content-type" && header.first != "user-agent" && !header.first.starts_with("accept");
    });
  } else if (next->server.user.empty()) {
    next->server.user = from.server.user;
    next->server.password = from.server.password;
  }
  request.link = std::move(*next);
  if (status < 307 && request.method != "HEAD") {
    request.method = "GET";
    request.body.reset();
    request.headers.erase("content-type");
  }
  return request;
}

}  // namespace kh::checks::curl
