#pragma once

#include <functional>
#include <memory>
#include <string>

#include "http/client/client.h"

namespace kh::http {

struct Request {
  std::string method;
  /// Path and query, as sent.
  std::string target;
  Headers headers;
  std::string body;
  /// The peer's address as Kubernetes writes a pod's: an IPv4 peer of an IPv6 socket is in dotted form.
  std::string source;
  /// The time from the end of its head to its last byte. Only the head shows what the sender knew at the start.
  Duration underWay{};

  [[nodiscard]] std::string header(std::string_view name) const { return valueAt(headers, name); }
};

/// A body that is sent as it comes. The connection owns it, so its source ends when the reader leaves.
struct StreamingBody {
  /// What the connection has yet to take.
  std::string waiting;
  bool ended = false;
  /// The source failed before the end. The connection then closes abruptly, so that the reader can tell.
  bool cut = false;
  /// Set by the connection. The source calls it after changing any of the above.
  std::function<void()> onChange;
  /// The connection opens this each time that it takes the bytes in `waiting`.
  std::shared_ptr<FlowControl> flow = std::make_shared<FlowControl>();
  Handle source;
};

struct Response {
  int status = 200;
  std::string contentType = "text/plain; charset=utf-8";
  /// Shared, so that a thousand readers of one page cost one copy.
  std::shared_ptr<const std::string> body;
  Headers headers;
  /// If set, this is sent in place of `body`.
  std::shared_ptr<StreamingBody> stream;
};

inline Response textResponse(int status, std::string text) {
  return {.status = status, .body = std::make_shared<const std::string>(std::move(text) + "\n")};
}

inline Response jsonResponse(int status, std::string json) {
  return {.status = status,
          .contentType = "application/json",
          .body = std::make_shared<const std::string>(std::move(json))};
}

inline Response busy(std::string reason) {
  Response response = textResponse(503, std::move(reason));
  response.headers["retry-after"] = "1";
  return response;
}

inline Response wrongMethod(const std::string& allowed) {
  Response response = textResponse(405, "this route takes " + allowed);
  response.headers["allow"] = allowed;
  return response;
}

/// Call it once, at any later time, on the loop. It does nothing if the peer or the server is gone.
using Respond = std::function<void(Response)>;
using Handler = std::function<void(Request, Respond)>;

}  // namespace kh::http
