#include "checks/curl/redirect.h"

namespace kh::checks::curl {
namespace {

bool mayHaveSecretsOf(const ParsedUrl& to, const ParsedUrl& from) {
  const bool upgraded = !from.tls() && from.port() == 80 && to.tls() && to.port() == 443;
  return to.host() == from.host() && (upgraded || (to.tls() == from.tls() && to.port() == from.port()));
}

}  // namespace

Expected<Request> redirected(Request request, int status, const std::string& location) {
  const Expected<ParsedUrl> next = request.url.resolve(location);
  if (!next) return Error{"it redirects to an unusable URL: " + next.error()};
  if (status < 307 && request.method != "HEAD") {
    request.method = "GET";
    request.body.reset();
    request.headers.erase("content-type");
  }
  if (mayHaveSecretsOf(*next, request.url)) {
    request.url = next->hasAccount() ? *next : next->withAccountOf(request.url);
    return request;
  }
  if (request.body && !request.body->empty() && request.method != "HEAD") {
    return Error{"it redirects with " + std::to_string(status) +
                 " to another origin, which is not sent the request's body; name that URL instead"};
  }
  std::erase_if(request.headers, [](const auto& header) {
    return header.first != "content-type" && header.first != "user-agent" && !header.first.starts_with("accept");
  });
  request.url = *next;
  return request;
}

}  // namespace kh::checks::curl
