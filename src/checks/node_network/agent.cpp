#include "checks/node_network/agent.h"

#include "checks/support/system_resolver.h"
#include "http/url.h"

namespace kh::checks::node_network {
namespace {

constexpr const char* kEchoPath = "/echo";
// This size needs several packets, even with jumbo frames.
constexpr std::size_t kLargePayload = std::size_t{32} << 10U;
constexpr Duration kAttemptTimeout = 1500ms;
constexpr Duration kPayloadTimeout = 3s;
// The C library asks again after 5 s.
constexpr Duration kDnsTimeout = 6s;
constexpr std::size_t kLongestServiceError = 80;

}  // namespace

void Agent::serve(http::Request request, const http::Respond& respond) {
  if (request.target == kEchoPath) {
    respond({.body = std::make_shared<const std::string>(std::move(request.body))});
    return;
  }
  const std::vector<std::string> peers = JsonDocument(request.body).root()["peers"].texts();
  const std::string token = variables_.verbatim(kTokenVariable);
  if (request.target != kTrialPath || token.empty() || request.header(kTokenHeader) != token ||
      peers.size() > kNeighbours) {
    respond(http::textResponse(403, "this pod serves one run of Kuberhealthy's node-network check"));
    return;
  }
  begin(peers, respond);
}

void Agent::begin(const std::vector<std::string>& peers, const http::Respond& respond) {
  trial_ = {.respond = respond, .peers = peers, .unfinished = peers.size() + kServices.size()};
  for (std::size_t index = 0; index < peers.size(); ++index)
    tryPeer(index, "http://" + joinHostPort(peers[index], port_));
  tryDns();
  const std::string api = joinHostPort(variables_.verbatim("KUBERNETES_SERVICE_HOST"),
                                       parseInteger(variables_.verbatim("KUBERNETES_SERVICE_PORT")));
  tryService("api", "https://" + api, "/livez");
  tryService("service", variables_.verbatim("CHECK_SERVICE_URL"), "/healthz");
}

void Agent::reach(const std::string& origin, const HttpRequest& request, int attempts,
                  const std::function<void(const HttpResponse&, Duration)>& done) {
  trial_.work.push_back(askOnce(loop_, origin, request, [=, this, start = loop_.mono()](const HttpResponse& response) {
    if (response.status == 0 && attempts > 1) {
      reach(origin, request, attempts - 1, done);
    } else {
      done(response, loop_.mono() - start);
    }
  }));
}

void Agent::tryPeer(std::size_t index, const std::string& origin) {
  const auto note = [this, index](std::int64_t result) {
    trial_.peers[index] = std::to_string(result);
    noteFinished();
  };
  const HttpRequest small{.method = "POST", .target = kEchoPath, .body = "?", .timeout = kAttemptTimeout};
  reach(origin, small, 2, [=, this](const HttpResponse& answer, Duration latency) {
    if (answer.body != small.body) {
      note(kUnreachable);
      return;
    }
    const HttpRequest large{
        .method = "POST", .target = kEchoPath, .body = std::string(kLargePayload, '?'), .timeout = kPayloadTimeout};
    reach(origin, large, 1, [=](const HttpResponse& echo, Duration /*took*/) {
      note(echo.body.size() == kLargePayload ? std::chrono::ceil<std::chrono::microseconds>(latency).count()
                                             : kLosesLargePackets);
    });
  });
}

void Agent::tryDns() {
  const auto answered = std::make_shared<bool>(false);
  const auto note = [this, answered](const std::string& error) {
    if (!std::exchange(*answered, true)) noteService("dns", error);
  };
  trial_.work.push_back(inBackground(
      loop_, [name = variables_.verbatim("CHECK_DNS_NAME")] { return askSystemResolver(name); },
      [note](const Lookup& lookup) { note(lookup.failure); }));
  trial_.work.push_back(loop_.after(kDnsTimeout, [note] { note("no answer within " + formatDuration(kDnsTimeout)); }));
}

void Agent::tryService(const char* key, const std::string& origin, const std::string& path) {
  reach(origin, {.target = path, .timeout = kPayloadTimeout}, 2,
        [this, key](const HttpResponse& response, Duration /*took*/) { noteService(key, response.failure); });
}

void Agent::noteService(const char* key, const std::string& error) {
  if (!error.empty()) trial_.services.text(key, cutUtf8(error, kLongestServiceError));
  noteFinished();
}

void Agent::noteFinished() {
  if (--trial_.unfinished == 0)
    trial_.respond(http::jsonResponse(200, trial_.services.raw("peers", jsonList(trial_.peers)).str()));
}

}  // namespace kh::checks::node_network
