#include "simulation/replica.h"

namespace kh::simulation {

Replica::Replica(World& world, ModelApi& api, config::Settings settings, bool stripPreconditions)
    : loop(world, settings.podName),
      link(world, api, loop, settings.podName, stripPreconditions),
      world_(world),
      api_(api),
      settings_(std::move(settings)) {
  loop.skew = world.between(0ms, 1s) - 500ms;
  if (world.chance(10)) loop.skew += world.between(5s, 1h) * (world.chance(50) ? 1 : -1);
  api.create("pods", R"({"metadata":{"name":")" + name() +
                         R"(","labels":{"app":"kuberhealthy"}},"spec":{"nodeName":"node"},)" +
                         R"("status":{"phase":"Running","conditions":[{"type":"Ready","status":"False"}]}})");
  world.every(2s, [this] { probe(); });
  start();
}

void Replica::start() {
  if (process_ || retired_) return;
  lastConnected = world_.now();
  link.dropIdleConnections();
  process_.emplace(loop, link, nullptr, settings_);
}

void Replica::kill() {
  shutdown_.reset();
  process_.reset();
  lastDown_ = world_.now();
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
    shutdown_.emplace(loop, *process_, std::vector<web::Server*>(), settings_.terminationGracePeriod,
                      [this, vanish] { world_.loop.later(0s, vanish); });
  });
}

void Replica::reload() {
  settings_.stateMetadata["reloaded"] = formatTime(world_.now());
  loop.post([this] {
    if (process_) process_->reconfigure(settings_);
  });
}

void Replica::post(const web::Request& request, std::function<void(int)> done) {
  if (!process_) {
    done(0);
    return;
  }
  const auto caller = std::make_shared<std::function<void(int)>>(std::move(done));
  std::erase_if(callers_, [](const auto& other) { return !*other; });
  callers_.push_back(caller);
  loop.run([this, request, caller] {
    if (!*caller) return;
    process_->handle(request, [caller](const web::Response& response) {
      if (*caller) std::exchange(*caller, nullptr)(response.status);
    });
  });
}

bool Replica::impairedSince(WallTime time) const {
  // A silent connection stays unnoticed for a while after it went silent.
  return process() == nullptr || link.faults.cutOff() || lastDown_ >= time || link.lastTrouble + 30s >= time;
}

void Replica::probe() {
  if (process() == nullptr) lastDown_ = world_.now();
  if (!link.faults.cutOff() || process() == nullptr) lastConnected = world_.now();

  const bool ready = process() != nullptr && process_->unreadiness().empty();
  if (retired_ || std::exchange(ready_, ready) == ready) return;
  api_.patch(
      "pods", name(),
      R"({"status":{"conditions":[{"type":"Ready","status":")" + std::string(ready ? "True" : "False") + "\"}]}}");
}

}  // namespace kh::simulation
