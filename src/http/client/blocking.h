#pragma once

#include "base/async/blocking_steps.h"
#include "http/client/client.h"

namespace kh {

/// Sends a request and waits for it. Given `onData`, the body of a 2xx response goes there piece by piece, for as long
/// as that returns true; then the response is `tooLarge`.
inline HttpResponse awaitResponse(BlockingSteps& steps, const std::string& activity, HttpClient& client,
                                  const HttpRequest& request,
                                  const std::function<bool(std::string_view)>& onData = {}) {
  std::optional<HttpResponse> answer;
  steps.await(activity, [&](const std::function<void()>& done) {
    const auto finish = [&answer, done](const HttpResponse& response) {
      if (!answer) answer = response;
      done();
    };
    const auto receive = [&onData, finish](std::string_view piece) {
      if (!onData(piece)) finish({.tooLarge = true});
    };
    return onData ? client.stream(request, {.onData = receive}, finish) : client.send(request, finish);
  });
  return std::move(*answer);
}

}  // namespace kh
