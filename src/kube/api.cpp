#include "kube/api.h"

#include <algorithm>
#include <array>

#include "base/log.h"

namespace kh::kube {
namespace {

// A call waits while this many are in flight, so each priority leaves room for those above it. Clean-ups may always
// have their number in flight beside the rest: each run needs one, so a busy master's pods would pile up otherwise.
constexpr std::array<std::size_t, 5> kMostInFlight = {16, 12, 8, 6, 3};
constexpr Duration kOpeningTimeout = 10s;
// A server that fails every other request would otherwise fill the log.
constexpr Duration kBetweenComplaints = 60s;

std::string verbOf(const std::string& method) {
  if (method == "POST") return "create";
  return method == "PUT" ? "update" : lowerCase(method);
}

HttpRequest requestFor(const Call& call) {
  HttpRequest request{.method = call.method,
                      .target = call.path,
                      .headers = {{"accept", "application/json"}, {"user-agent", "kuberhealthy"}},
                      .body = call.body,
                      .timeout = call.timeout};
  if (!call.body.empty()) {
    request.headers["content-type"] = call.method == "PATCH" ? "application/merge-patch+json" : "application/json";
  }
  return request;
}

}  // namespace

Call deletion(const Resource& resource, const Meta& object, Priority priority, JsonObject options) {
  options.object("preconditions", JsonObject().text("uid", object.uid));
  return {.method = "DELETE", .path = resource.path(object.key), .body = options.str(), .priority = priority};
}

Api::Api(Loop& loop, HttpClient& http) : loop_(loop), http_(http), lastContact_(loop.mono()) {}

Handle Api::call(Call call, OnReply done) {
  const Place place{call.priority, ++sequence_};
  waiting_.emplace(place, Pending{.call = std::move(call), .done = std::move(done), .asked = loop_.mono()});
  pump();
  return Handle([this, place] {
    waiting_.extract(place);
    if (inFlight_.extract(place)) pump();
  });
}

void Api::pump() {
  constexpr Place kFirstCleanup{Priority::Cleanup, 0};
  while (!waiting_.empty()) {
    auto next = waiting_.begin();
    // A master that let its Lease lapse would only add a failover to the server's load.
    if (throttle_ && next->first.first != Priority::Election) return;
    if (inFlight_.size() >= kMostInFlight.at(static_cast<std::size_t>(next->first.first))) {
      const auto cleanups =
          static_cast<std::size_t>(std::distance(inFlight_.lower_bound(kFirstCleanup), inFlight_.end()));
      next = waiting_.lower_bound(kFirstCleanup);
      if (next == waiting_.end() || cleanups >= kMostInFlight.back()) return;
    }
    const Place place = next->first;
    Pending& pending = inFlight_.insert(waiting_.extract(next)).position->second;
    pending.request =
        http_.send(requestFor(pending.call), [this, place](const HttpResponse& response) { finish(place, response); });
  }
}

void Api::endThrottle() {
  const auto isOutOfDate = [now = loop_.mono()](const auto& entry) {
    return now - entry.second.asked > entry.second.call.patience;
  };
  // From the start each time, as a callback may add or drop calls.
  for (auto late = std::ranges::find_if(waiting_, isOutOfDate); late != waiting_.end();
       late = std::ranges::find_if(waiting_, isOutOfDate)) {
    waiting_.extract(late).mapped().done(
        {.status = 429, .message = "the API server keeps answering 429, Too Many Requests"});
  }
  throttle_ = {};
  pump();
}

void Api::finish(Place place, const HttpResponse& response) {
  auto node = inFlight_.extract(place);
  Pending& pending = node.mapped();
  const Reply reply = readReply(response);
  ++counts_[{verbOf(pending.call.method), reply.status}];

  // The server may have closed a pooled connection just as we used it. That is no outage yet.
  const bool resend = reply.status == 0 && !response.timedOut && !std::exchange(pending.resent, true);
  if (resend) {
    http_.dropIdleConnections();
  } else {
    noteReply(reply, response.timedOut);
  }
  if (reply.throttled() && !throttle_) {
    throttle_ = loop_.after(std::max<Duration>(reply.retryAfter, 1s), [this] { endThrottle(); });
  }
  if (resend || (reply.throttled() && place.first != Priority::Election)) {
    waiting_.insert(std::move(node));
  } else {
    // Before the pump, so that the next step of urgent work gets the place that this one leaves.
    pending.done(reply);
  }
  pump();
}

Handle Api::stream(std::string_view verb, std::string target, Duration timeout, BodyStream body, OnReply done) {
  struct Exchange {
    Handle request;
    Handle openingDeadline;
    bool opened = false;
  };
  const auto owned = std::make_shared<Exchange>();
  Exchange* const exchange = owned.get();

  const auto end = [this, exchange, name = std::string(verb), tell = std::move(done)](const HttpResponse& response) {
    const Reply reply = readReply(response);
    exchange->openingDeadline = {};
    exchange->request = {};
    if (!exchange->opened) ++counts_[{name, reply.status}];
    // Proxies cut long connections as a matter of course. If the server is gone, the next request will show it.
    if (!exchange->opened || response.timedOut) noteReply(reply, response.timedOut);
    tell(reply);
  };
  const auto open = [this, exchange, name = std::string(verb), tell = std::move(body.onOpen)] {
    exchange->opened = true;
    exchange->openingDeadline = {};
    ++counts_[{name, 200}];
    noteContact();
    if (tell) tell();
  };
  const auto receive = [this, tell = std::move(body.onData)](std::string_view data) {
    lastContact_ = loop_.mono();
    tell(data);
  };

  exchange->request = http_.stream(requestFor({.path = std::move(target), .timeout = timeout}),
                                   {.onOpen = open, .onData = receive}, end);
  exchange->openingDeadline = loop_.after(kOpeningTimeout, [end] {
    end({.failure = "no answer within " + formatDuration(kOpeningTimeout), .timedOut = true});
  });
  return Handle([owned] { *owned = {}; });
}

void Api::noteReply(const Reply& reply, bool timedOut) {
  if (!reply.unavailable()) {
    noteContact();
    return;
  }
  noteOutage();
  outage_ = reply.message;
  if (!outageLogged_ && (!lastComplaint_ || loop_.mono() - *lastComplaint_ > kBetweenComplaints)) {
    outageLogged_ = true;
    lastComplaint_ = loop_.mono();
    log::error("cannot use the API server, and will keep trying: " + outage_);
  }
  if (timedOut) {
    http_.dropIdleConnections();
    silenceNotice_ = loop_.after(0s, [this] { silence_.emit(); });
  }
}

void Api::noteContact() {
  lastContact_ = loop_.mono();
  if (outage_.empty()) return;
  noteOutage();
  outage_.clear();
  if (std::exchange(outageLogged_, false)) log::always(log::Level::Info, "the API server answers again");
}

std::optional<WallTime> Api::lastOutage() const {
  if (!outage_.empty()) return loop_.wall();
  if (!lastOutage_) return std::nullopt;
  return after(loop_.wall(), *lastOutage_ - loop_.mono());
}

}  // namespace kh::kube
