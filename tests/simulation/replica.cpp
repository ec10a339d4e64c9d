#include "simulation/replica.h"

#include <algorithm>

namespace kh::simulation {

namespace {

/// The way from a replica to the Service, for the reports that it passes on.
class ServiceClient final : public HttpClient {
 public:
  ServiceClient(World& world, ProcessLoop& loop, std::list<Replica>& replicas, std::string source)
      : world_(world), loop_(loop), replicas_(replicas), source_(std::move(source)) {}

  Handle send(HttpRequest request, OnResponse done) override {
    const auto waiting = std::make_shared<OnResponse>(std::move(done));
    const auto answer = [&loop = loop_, waiting](int status) {
      loop.post([waiting, status] {
        if (*waiting) std::exchange(*waiting, nullptr)({.status = status});
      });
    };
    Replica* replica = chooseEndpoint(world_, replicas_);
    world_.loop.later(replica != nullptr ? request.timeout : 0s, [answer] { answer(0); });
    const http::Request sent{.method = "POST",
                             .target = "/externalCheckStatus",
                             .headers = request.headers,
                             .body = request.body,
                             .source = source_};
    if (replica != nullptr) world_.loop.later(1ms, [replica, sent, answer] { replica->post(sent, answer); });
    return Handle([waiting] { *waiting = nullptr; });
  }
  Handle stream(HttpRequest /*request*/, BodyStream /*body*/, OnResponse /*done*/) override { return {}; }
  void dropIdleConnections() override {}

 private:
  World& world_;
  ProcessLoop& loop_;
  std::list<Replica>& replicas_;
  std::string source_;
};

}  // namespace

Replica* chooseEndpoint(World& world, std::list<Replica>& replicas) {
  std::vector<Replica*> endpoints;
  for (Replica& replica : replicas) {
    if (replica.inService()) endpoints.push_back(&replica);
  }
  return endpoints.empty() ? nullptr : endpoints[world.below(endpoints.size())];
}

Replica::Replica(World& world, ModelApi& api, std::list<Replica>& peers, config::Settings settings,
                 bool stripPreconditions, std::function<std::unique_ptr<HttpClient>(ProcessLoop&)> connectToChat)
    : loop(world, settings.podName),
      link(world, api, loop, settings.podName, stripPreconditions),
      world_(world),
      api_(api),
      peers_(peers),
      settings_(std::move(settings)),
      connectToChat_(std::move(connectToChat)),
      address_("10.1.0." + std::to_string(peers.size())) {
  loop.skew = world.between(0ms, 1s) - 500ms;
  if (world.chance(10)) loop.skew += world.between(5s, 1h) * (world.chance(50) ? 1 : -1);
  api.create("pods", R"({"metadata":{"name":")" + name() +
                         R"(","labels":{"app":"kuberhealthy"}},"spec":{"nodeName":"node"},)" +
                         R"("status":{"phase":"Running","podIPs":[{"ip":")" + address_ +
                         R"("}],"conditions":[{"type":"Ready","status":"False"}]}})");
  world.every(2s, [this] { probe(); });
  start();
}

void Replica::start() {
  if (process_ || retired_) return;
  lastConnected = world_.now();
  link.dropIdleConnections();
  process_.emplace(
      loop, link, std::make_unique<ServiceClient>(world_, loop, peers_, address_),
      [this](const Endpoint&) { return connectToChat_(loop); }, settings_);
}

void Replica::kill() {
  // Leaving cleanly after SIGTERM is no excuse for a lost report.
  if (process_ && (!shutdown_ || process_->hasUnfinishedWork() ||
                   std::ranges::any_of(callers_, [](const auto& caller) { return *caller != nullptr; }))) {
    lastDown_ = world_.now();
  }
  shutdown_.reset();
  process_.reset();
  for (const auto& caller : std::exchange(callers_, {})) {
    if (*caller) std::exchange(*caller, nullptr)(0);
  }
}

void Replica::terminate() {
  retired_ = true;
  api_.remove("pods", name(), false);
  const auto vanish = [this] {
    kill();
    api_.remove("pods", name(), true);
  };
  world_.loop.later(30s, vanish);
  loop.post([this, vanish] {
    if (!process_) return;
    shutdown_.emplace(loop, *process_, std::vector<http::Server*>(), settings_.terminationGracePeriod,
                      [this, vanish] { world_.loop.later(0s, vanish); });
  });
}

void Replica::reload() {
  settings_.stateMetadata["reloaded"] = formatTime(world_.now());
  std::vector<config::Webhook>& webhooks = settings_.webhooks;
  if (!webhooks.empty()) std::ranges::rotate(webhooks, webhooks.begin() + 1);
  loop.post([this] {
    if (process_) process_->reconfigure(settings_);
  });
}

void Replica::post(const http::Request& request, std::function<void(int)> done) {
  if (!process_) {
    done(0);
    return;
  }
  const auto caller = std::make_shared<std::function<void(int)>>(std::move(done));
  std::erase_if(callers_, [](const auto& other) { return !*other; });
  callers_.push_back(caller);
  loop.run([this, request, caller] {
    if (!*caller) return;
    process_->handle(request, [caller](const http::Response& response) {
      if (*caller) std::exchange(*caller, nullptr)(response.status);
    });
  });
}

void Replica::freeze(bool frozen) {
  lastDown_ = world_.now();
  loop.freeze(frozen);
}

bool Replica::troubledSince(WallTime time) const {
  // A silent connection stays unnoticed for a while after it went silent.
  return link.faults.cutOff() || link.faults.laggingWatches > 0 || link.lastTrouble + 30s >= time;
}

void Replica::probe() {
  if (process() == nullptr && (!retired_ || process_)) lastDown_ = world_.now();
  if (!link.faults.cutOff() || process() == nullptr) lastConnected = world_.now();

  const bool ready = process() != nullptr && process_->unreadiness().empty();
  if (retired_ || std::exchange(ready_, ready) == ready) return;
  api_.patch(
      "pods", name(),
      R"({"status":{"conditions":[{"type":"Ready","status":")" + std::string(ready ? "True" : "False") + "\"}]}}");
}

}  // namespace kh::simulation
