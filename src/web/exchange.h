#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/http.h"

namespace kh::web {

struct Request {
  std::string method;
  /// Path and query, as sent.
  std::string target;
  Headers headers;
  std::string body;
  /// The peer's address as Kubernetes writes a pod's: an IPv4 peer of an IPv6 socket is in dotted form.
  std::string source;
  /// The time from its first byte to its last.
  Duration underWay{};
};

struct Response {
  int status = 200;
  std::string contentType = "text/plain; charset=utf-8";
  /// Shared, so that a thousand readers of one page cost one copy.
  std::shared_ptr<const std::string> body;
  Headers headers;
};

inline Response textResponse(int status, std::string text) {
  return {.status = status, .body = std::make_shared<const std::string>(std::move(text) + "\n")};
}

inline Response wrongMethod(const std::string& allowed) {
  Response response = textResponse(405, "this route takes " + allowed);
  response.headers["allow"] = allowed;
  return response;
}

/// Call it once, at any later time, on the loop. It does nothing if the peer or the server is gone.
using Respond = std::function<void(Response)>;
using Handler = std::function<void(Request, Respond)>;

}  // namespace kh::web
