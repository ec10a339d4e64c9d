#include "simulation/link.h"

#include <array>

namespace kh::simulation {

struct Link::Exchange : std::enable_shared_from_this<Exchange> {
  BodyStream body;
  OnResponse done;
  bool silent = false;
  MonoTime lastDelivery;
  Handle deadline;
  Handle changes;
  Handle watchEnd;

  void finish(const HttpResponse& response) {
    deadline = {};
    changes = {};
    watchEnd = {};
    if (done) std::exchange(done, nullptr)(response);
  }
};

namespace {

/// The mutation that the simulation must catch: a claim is written whatever is stored.
void stripPrecondition(std::string& body) {
  const std::size_t start = body.find(R"(,"resourceVersion":")");
  if (start != std::string::npos && body.find("pending") != std::string::npos)
    body.erase(start, body.find('}', start) - start);
}

}  // namespace

Link::Link(World& world, ModelApi& api, ProcessLoop& loop, std::string owner, bool stripPreconditions)
    : world_(world), api_(api), loop_(loop), owner_(std::move(owner)), stripPreconditions_(stripPreconditions) {}

Handle Link::stream(HttpRequest request, BodyStream body, OnResponse done) {
  const auto exchange = std::make_shared<Exchange>();
  const Weak weak = exchange;
  exchange->body = std::move(body);
  exchange->done = std::move(done);
  exchange->silent = poolIsDead_ || faults.swallowing > 0;
  exchange->deadline =
      loop_.after(request.timeout, [weak] { weak.lock()->finish({.failure = "timed out", .timedOut = true}); });
  std::erase_if(exchanges_, [](const Weak& other) { return other.expired(); });
  exchanges_.push_back(exchange);
  if (stripPreconditions_) stripPrecondition(request.body);

  if (exchange->silent || faults.refusing + faults.flaky + faults.laggingWatches > 0) lastTrouble = world_.now();
  if (faults.refusing > 0) {
    answer(weak, {.failure = "connection refused"});
  } else if (!exchange->silent) {
    const bool late = faults.flaky > 0 && world_.chance(3);
    world_.loop.later(late ? world_.between(1s, 14s) : latency(),
                      [this, sent = std::move(request), weak] { arrive(sent, weak); });
  }
  return Handle([exchange] { exchange->done = nullptr; });
}

void Link::arrive(const HttpRequest& request, const Weak& weak) {
  if (faults.flaky > 0 && world_.chance(20)) {
    const std::array codes = {429, 500, 503, request.method == "PATCH" ? 409 : 502};
    HttpResponse refusal = statusResponse(codes.at(world_.below(codes.size())), "Injected");
    if (refusal.status == 429) refusal.headers["retry-after"] = std::to_string(1 + world_.below(4));
    answer(weak, refusal);
    return;
  }
  if (request.target.find("watch=true") != std::string::npos) {
    if (const auto exchange = weak.lock()) beginWatch(Address(request.target), exchange);
    return;
  }
  if (faults.throttledLists > 0 && request.target.find("limit=") != std::string::npos) {
    answer(weak, statusResponse(429, "TooManyRequests"));
    return;
  }
  const auto& obstacle = api_.obstacle;
  if (obstacle && request.method != "GET" && isHostile(request.target) &&
      request.target.find(obstacle->resource) != std::string::npos) {
    world_.loop.later(obstacle->delay, [this, request, weak, refusal = obstacle->refusal] {
      if (refusal) {
        answer(weak, *refusal);
      } else {
        serve(request, weak);
      }
    });
    return;
  }
  serve(request, weak);
}

void Link::serve(const HttpRequest& request, const Weak& weak) {
  const bool flaky = faults.flaky > 0;
  world_.actor = owner_;
  HttpResponse response = api_.handle(request);
  // The HTTP library silently repeats a request whose reply is lost.
  if (flaky && world_.chance(8)) response = api_.handle(request);
  response.headers = Headers{{"date", formatHttpDate(world_.now())}};
  world_.actor.clear();
  if (flaky && world_.chance(15)) {
    if (world_.chance(70)) answer(weak, {.failure = "connection reset"});
    return;
  }
  answer(weak, std::move(response));
}

void Link::answer(const Weak& weak, HttpResponse response) {
  const auto exchange = weak.lock();
  if (!exchange) return;
  if (exchange->body.onData && response.ok()) {
    deliver(*exchange, latency(), [](Exchange& own) { own.body.onOpen(); });
    sendLine(*exchange, std::exchange(response.body, {}));
  }
  deliver(*exchange, latency(), [whole = std::move(response)](Exchange& own) { own.finish(whole); });
}

void Link::beginWatch(const Address& address, const std::shared_ptr<Exchange>& exchange) {
  const std::uint64_t from = parseInteger(address.query.at("resourceVersion")).value();
  const auto missed = api_.changesSince(from);
  if (!missed && world_.chance(50)) {
    answer(exchange, statusResponse(410, "Expired"));
    return;
  }
  deliver(*exchange, latency(), [](Exchange& own) { own.body.onOpen(); });
  const auto close = [this, &watch = *exchange,
                      headers = Headers{{"date", formatHttpDate(world_.now())}}](const std::string& lastLine) {
    watch.changes = {};
    if (!lastLine.empty()) sendLine(watch, lastLine);
    deliver(watch, latency(), [headers](Exchange& own) { own.finish({.status = 200, .headers = headers}); });
  };
  if (!missed) {
    close(R"({"type":"ERROR","object":)" + statusResponse(410, "Expired").body + "}\n");
    return;
  }
  const auto pass = [this, address, from, &watch = *exchange](const Change& change) {
    if (change.object->version > from && address.selects(*change.object)) sendLine(watch, change.line());
  };
  for (const Change& change : *missed) pass(change);
  exchange->changes = api_.changed.listen(pass);
  const std::chrono::seconds length(parseInteger(address.query.at("timeoutSeconds")).value());
  exchange->watchEnd = world_.loop.after(length, [this, close, from] {
    const std::string version = std::to_string(api_.version());
    // A watch from the future gets nothing at all.
    close(api_.version() < from
              ? ""
              : R"({"type":"BOOKMARK","object":{"metadata":{"resourceVersion":")" + version + "\"}}}\n");
  });
}

void Link::sendLine(Exchange& exchange, const std::string& line) {
  const bool lagging = faults.laggingWatches > 0 && (exchange.changes || exchange.watchEnd);
  const std::size_t cut = world_.chance(10) ? world_.below(line.size()) : 0;
  if (cut > 0) deliver(exchange, latency(), [part = line.substr(0, cut)](Exchange& own) { own.body.onData(part); });
  deliver(exchange, lagging ? world_.between(100ms, 8s) : latency(),
          [part = line.substr(cut)](Exchange& own) { own.body.onData(part); });
}

void Link::deliver(Exchange& exchange, Duration delay, std::function<void(Exchange&)> step) {
  exchange.lastDelivery = std::max(exchange.lastDelivery, world_.loop.mono() + delay);
  world_.loop.later(exchange.lastDelivery - world_.loop.mono(),
                    [this, weak = exchange.weak_from_this(), take = std::move(step)] {
                      loop_.run([weak, take] {
                        if (const auto alive = weak.lock(); alive && alive->done && !alive->silent) take(*alive);
                      });
                    });
}

void Link::silenceConnections() {
  poolIsDead_ = true;
  lastTrouble = world_.now();
  for (const Weak& weak : exchanges_) {
    if (const auto exchange = weak.lock()) exchange->silent = true;
  }
}

void Link::resetConnections() {
  for (const Weak& weak : exchanges_) answer(weak, {.failure = "connection reset"});
}

}  // namespace kh::simulation
