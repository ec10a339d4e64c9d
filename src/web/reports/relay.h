#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/async/loop.h"
#include "http/client/client.h"

namespace kh::web {

/// Marks a report that another replica has passed on, so that it goes no further. Its value is when the report
/// first arrived, in Unix milliseconds: a copy that is slow must not overtake a later report.
inline constexpr std::string_view kRelayedHeader = "kh-relayed";
/// Marks such a report as a HealthCheck's, whatever the route.
inline constexpr std::string_view kRelayedV3Header = "kh-relayed-healthcheck";

/// Passes a report that this replica cannot store back to the Service, until it reaches one that can.
///
/// A replica that is cut off from the API server stays in the Service, and the master, which sees no outage, would
/// fail every run whose report went there.
class Relay : public Immovable {
 public:
  /// With a null client, nothing is relayed.
  Relay(Loop& loop, std::unique_ptr<HttpClient> service) : loop_(loop), service_(std::move(service)) {}

  /// Begins after the time that storing a report usually takes, and goes on until the handle is dropped.
  Handle pass(const std::string& uuid, bool v3, const std::string& body, WallTime arrived,
              std::function<void()> stored);

 private:
  struct Attempts;
  void attempt(Attempts& attempts);

  Loop& loop_;
  std::unique_ptr<HttpClient> service_;
  std::size_t underWay_ = 0;
  std::size_t heldBytes_ = 0;
};

}  // namespace kh::web
