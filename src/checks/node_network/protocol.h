#pragma once

#include "http/client/rest_client.h"

/// The check posts `{"peers": [ADDRESS...]}` to an agent's kTrialPath. The answer has `peers`, with for each its
/// latency in microseconds or a failure's code, and for each of kServices any error. Both fit one small packet, so that
/// they get through where large ones do not.
namespace kh::checks::node_network {

inline constexpr const char* kTrialPath = "/trial";
/// Agents try addresses for nobody but the check that made them.
inline constexpr const char* kTokenHeader = "kh-trial-token";
inline constexpr const char* kTokenVariable = "TRIAL_TOKEN";
inline constexpr std::size_t kNeighbours = 10;
inline constexpr std::int64_t kUnreachable = -1;
inline constexpr std::int64_t kLosesLargePackets = -2;
/// An agent answers a trial well within this time.
inline constexpr Duration kTrialTimeout = 10s;

struct Service {
  const char* key;
  const char* title;
};
inline constexpr std::array kServices = {Service{"dns", "cluster DNS"}, Service{"api", "the API server"},
                                         Service{"service", "the Service"}};

/// One request, on a connection of its own. The handle may be dropped within `done`.
inline Handle askOnce(AsioLoop& loop, const std::string& origin, HttpRequest request, OnResponse done) {
  struct Work {
    std::unique_ptr<HttpClient> client;
    Handle request;
    Handle delivery;
  };
  auto work = std::make_shared<Work>();
  // Only the way there is tested, and nothing secret is sent.
  work->client = makeRestClient(loop, {.url = origin, .skipTlsVerification = true});
  request.headers["connection"] = "close";
  work->request = work->client->send(std::move(request),
                                     [&loop, &own = *work, tell = std::move(done)](const HttpResponse& response) {
                                       own.delivery = loop.after(0s, [tell, response] { tell(response); });
                                     });
  return Handle([work] {});
}

}  // namespace kh::checks::node_network
