#include "simulation/hostile_team.h"

#include <array>

#include "khstate/codec.h"

namespace kh::simulation {
namespace {

constexpr Duration kLongestDelay = 5s;
// How much longer one run of a healthy pod may take than another.
constexpr Duration kPodSpread = 4s;

std::string manifest(const std::string& name) {
  return R"({"metadata":{"name":")" + name +
         R"("},"spec":{"runInterval":"20s","timeout":"15s","podSpec":{"containers":[{"name":"main","image":"x"}]}}})";
}

}  // namespace

HostileTeam::HostileTeam(World& world, ModelApi& api, std::list<Replica>& replicas)
    : world_(world),
      api_(api),
      replicas_(replicas),
      changes_(api.changed.listen([this](const Change& change) { see(change); })) {
  world.loop.later(world.between(15s, 40s), [this] { strike(); });
}

void HostileTeam::strike() {
  const char* plural = world_.chance(50) ? "khjobs" : "khchecks";
  for (std::size_t left = world_.chance(30) ? 140 : 30; left > 0; --left) {
    api_.create(plural, manifest(kHostileNamespace + std::to_string(left)));
  }
  loopingPods_ = world_.chance(30) ? 1 : 0;
  const HttpResponse deadWebhook = statusResponse(500, R"(failed calling webhook "gate": context deadline exceeded)");
  HttpResponse throttled = statusResponse(429, "TooManyRequests");
  throttled.headers["retry-after"] = "30";
  const std::array<ModelApi::Obstacle, 7> obstacles = {{{.delay = 300ms},
                                                        {.delay = 3s},
                                                        {.delay = 30s, .refusal = deadWebhook},
                                                        {.delay = 5s, .refusal = deadWebhook},
                                                        {.refusal = throttled},
                                                        {.refusal = statusResponse(403, "DeniedByPolicy")},
                                                        {.refusal = statusResponse(503, "Unavailable")}}};
  if (world_.chance(80)) {
    api_.obstacle = obstacles.at(world_.below(obstacles.size()));
    api_.obstacle->resource = std::array{"/", "/pods", "/khstates", "/events"}.at(world_.below(4));
    const auto& [resource, delay, refusal] = *api_.obstacle;
    world_.trace("FAULT " + (refusal ? "answer " + std::to_string(refusal->status) : "serve") + " after " +
                 formatDuration(delay) + " to " + resource);
  }
  world_.loop.later(60s, [this, plural] {
    api_.obstacle.reset();
    for (const Object* object : api_.all(plural)) {
      if (isHostile(object->name)) api_.remove(plural, std::string(object->name), true);
    }
  });
}

void HostileTeam::see(const Change& change) {
  const Object& object = *change.object;
  const JsonView labels = object.view()["metadata"]["labels"];
  const bool newPod = object.plural == "pods" && change.type == "ADDED";
  if (newPod && isHostile(object.name) && loopingPods_-- > 0) {
    world_.loop.later(1s, [this, uuid = labels["kuberhealthy-run-id"].text()] { keepReporting(uuid, 1000); });
  }
  if (newPod && labels["kuberhealthy-check-name"].text() == guarded_) lastStart_ = world_.now();
  if (object.plural == "khstates" && object.name == guarded_) {
    const run::State state = khstate::readState(object.view());
    if (state.result.exists() && (!state.claim || state.claim->outcome == run::Outcome::Reported))
      lastResult_ = world_.now();
  }
}

void HostileTeam::keepReporting(const std::string& uuid, int left) {
  Replica* replica = chooseEndpoint(world_, replicas_);
  if (left == 0 || replica == nullptr) return;
  replica->post({.method = "POST",
                 .target = "/externalCheckStatus",
                 .headers = {{"kh-run-uuid", uuid}},
                 .body = JsonObject().boolean("OK", false).texts("Errors", {std::to_string(left)}).str(),
                 .source = "10.3.0.1"},
                [](int) {});
  world_.loop.later(10ms, [this, uuid, left] { keepReporting(uuid, left - 1); });
}

void HostileTeam::guard(const std::string& check, Duration interval) {
  guarded_ = check;
  world_.every(200ms, [this, longest = interval + kLongestDelay] {
    if (lastStart_ && world_.now() > after(*lastStart_, longest)) {
      throw BrokenPromise(7, "a run of " + guarded_ + " was held up by another namespace");
    }
    if (lastResult_ && world_.now() > after(*lastResult_, longest + kPodSpread)) {
      throw BrokenPromise(7, "a result of " + guarded_ + " was held up by another namespace");
    }
  });
}

}  // namespace kh::simulation
