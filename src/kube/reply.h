#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "http/client/client.h"

namespace kh::kube {

/// What came of a request to the API server.
struct Reply {
  /// 0 if no answer arrived. A write may then have happened all the same.
  int status = 0;
  /// Valid only during the callback.
  std::string_view body;
  /// On a failure: the server's message, or what went wrong on the way.
  std::string message;
  /// On a failure: the Status object's reason, such as `AlreadyExists`.
  std::string reason;
  /// How long the server asked us to wait.
  Duration retryAfter{};
  /// On a success of Cache::reread or Cache::destroy: there was no such object.
  bool absent = false;
  /// Why no answer arrived; see HttpResponse.
  bool timedOut = false;
  bool tooLarge = false;

  [[nodiscard]] bool ok() const { return status >= 200 && status < 300; }
  [[nodiscard]] bool notFound() const { return status == 404; }
  [[nodiscard]] bool forbidden() const { return status == 403; }
  [[nodiscard]] bool conflict() const { return status == 409; }
  [[nodiscard]] bool throttled() const { return status == 429; }
  /// Nothing can be created, as the namespace is being deleted.
  [[nodiscard]] bool namespaceTerminating() const;
  /// The request got no verdict, and may fare better later. Only ServerHealth says whether that is an outage.
  [[nodiscard]] bool unavailable() const;
  /// The server judged this request, and sending it again would fare no better.
  [[nodiscard]] bool refused() const { return !ok() && !unavailable() && !conflict(); }
};

Reply readReply(const HttpResponse& response);

using OnReply = std::function<void(const Reply&)>;

}  // namespace kh::kube
