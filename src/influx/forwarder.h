#pragma once

#include <deque>
#include <memory>
#include <string>

#include "base/async/backoff.h"
#include "base/async/signal.h"
#include "config/settings.h"
#include "http/client/client.h"
#include "status/delivery_counts.h"

namespace kh::influx {

/// Sends points to InfluxDB in batches, and holds a bounded number through an outage. Nothing ever waits for it.
/// It lives in every replica, so that a master that is demoted goes on draining.
class Forwarder : public Immovable {
 public:
  Forwarder(Loop& loop, HttpClientFactory makeClient) : loop_(loop), makeClient_(std::move(makeClient)) {}

  /// Points that wait go to the new destination. If there is none, they are dropped.
  void configure(const config::InfluxSettings& settings);
  [[nodiscard]] bool enabled() const { return settings_.enabled; }
  void add(std::string line);
  /// Whether there is so little waiting that more can be added at leisure. Listeners hear when that may have changed.
  [[nodiscard]] bool hasRoom() const;
  Handle onRoom(std::function<void()> listener) { return room_.listen(std::move(listener)); }

  /// For shutting down: sends at once, and gives up what is left after a few seconds.
  void flush();
  [[nodiscard]] status::DeliveryCounts counts() const;

 private:
  void sendAfter(Duration delay);
  void send();
  void finishWrite(const HttpResponse& response);
  void complain(const HttpResponse& response, bool retried);
  void dropAll(const std::string& why);

  Loop& loop_;
  HttpClientFactory makeClient_;
  config::InfluxSettings settings_;
  std::unique_ptr<HttpClient> client_;
  std::deque<std::string> queue_;
  /// So many at the front of the queue are in the request under way.
  std::size_t sending_ = 0;
  status::DeliveryCounts counts_;
  /// The status of the failure that was last logged, until a write succeeds.
  std::optional<int> complaint_;
  bool overflowing_ = false;
  Backoff backoff_;
  Signal<> room_;
  Handle work_;
  Handle flushDeadline_;
};

}  // namespace kh::influx
