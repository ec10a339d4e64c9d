#include "kube/reply.h"

#include <algorithm>

#include "base/format/json.h"

namespace kh::kube {
namespace {

// Longer would hold back overdue checks after the server has recovered.
constexpr std::int64_t kLongestRetryAfterSeconds = 20;

Duration readRetryAfter(const Headers& headers) {
  const std::int64_t seconds = parseInteger(valueAt(headers, "retry-after")).value_or(0);
  return std::chrono::seconds(std::clamp<std::int64_t>(seconds, 0, kLongestRetryAfterSeconds));
}

}  // namespace

bool Reply::namespaceTerminating() const {
  return forbidden() && message.find("because it is being terminated") != std::string::npos;
}

bool Reply::unavailable() const {
  // An admission webhook that cannot be called is a 500, but it is a verdict on that object alone.
  if (status == 500) return message.find("webhook") == std::string::npos;
  return status == 0 || status == 401 || status == 408 || throttled() || status > 500;
}

Reply readReply(const HttpResponse& response) {
  Reply reply{.status = response.status,
              .body = response.body,
              .message = response.failure,
              .timedOut = response.timedOut,
              .tooLarge = response.tooLarge};
  if (reply.ok() || reply.status == 0) return reply;
  const JsonDocument status(response.body);
  reply.message = status.root()["message"].text();
  reply.reason = status.root()["reason"].text();
  reply.retryAfter = readRetryAfter(response.headers);
  if (reply.message.empty()) reply.message = "HTTP " + std::to_string(reply.status) + " " + quote(trim(response.body));
  if (reply.status == 401) reply.message += " (the server does not accept our credentials)";
  return reply;
}

}  // namespace kh::kube
