#pragma once

#include <list>

#include "simulation/model_api.h"
#include "simulation/process_loop.h"

namespace kh::simulation {

/// The network between one replica and the API server, with all that can go wrong on it.
class Link final : public HttpClient {
 public:
  /// Each counts the faults of its kind that are in force.
  struct Faults {
    int refusing = 0;
    int swallowing = 0;
    /// 409, 429, 5xx, lost replies, and requests that arrive after their sender gave up.
    int flaky = 0;
    int laggingWatches = 0;
    int throttledLists = 0;

    [[nodiscard]] bool cutOff() const { return refusing + swallowing > 0; }
  };

  Link(World& world, ModelApi& api, ProcessLoop& loop, std::string owner, bool stripPreconditions);

  Handle send(HttpRequest request, OnResponse done) override { return stream(std::move(request), {}, std::move(done)); }
  Handle stream(HttpRequest request, BodyStream body, OnResponse done) override;
  void dropIdleConnections() override { poolIsDead_ = false; }

  /// Every connection that exists now says nothing ever again.
  void silenceConnections();
  void resetConnections();

  Faults faults;
  /// When a request last failed or was held up here.
  WallTime lastTrouble;

 private:
  struct Exchange;
  using Weak = std::weak_ptr<Exchange>;

  void arrive(const HttpRequest& request, const Weak& weak);
  void serve(const HttpRequest& request, const Weak& weak);
  void answer(const Weak& weak, HttpResponse response);
  void beginWatch(const Address& address, const std::shared_ptr<Exchange>& exchange);
  void sendLine(Exchange& exchange, const std::string& line);
  /// In order, and only while the exchange lives and its connection speaks.
  void deliver(Exchange& exchange, Duration delay, std::function<void(Exchange&)> step);
  Duration latency() { return world_.between(1ms, 25ms); }

  World& world_;
  ModelApi& api_;
  ProcessLoop& loop_;
  std::string owner_;
  bool stripPreconditions_;
  bool poolIsDead_ = false;
  std::list<Weak> exchanges_;
};

}  // namespace kh::simulation
