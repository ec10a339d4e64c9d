#include "kube/api.h"

#include <algorithm>
#include <array>

#include "base/log.h"

namespace kh::kube {
namespace {

// A list or watch whose answer has not begun after this long may be on a dead connection.
constexpr Duration kSlowOpening = 10s;
constexpr Duration kBetweenCopies = 20s;
constexpr Duration kBetweenOpeningChecks = 5s;

Flow flowOf(const Call& call) {
  constexpr std::string_view kMark = "/namespaces/";
  std::string_view path = std::string_view(call.path).substr(0, call.path.find('?'));
  const std::size_t mark = path.find(kMark);
  if (mark == std::string_view::npos) return {.method = call.method};
  path.remove_prefix(mark + kMark.size());
  const std::string_view ns = path.substr(0, path.find('/'));
  path.remove_prefix(std::min(path.size(), ns.size() + 1));
  return {.ns = std::string(ns), .resource = std::string(path.substr(0, path.find('/'))), .method = call.method};
}

RequestQueue::Outcome outcomeOf(const Call& call, const Reply& reply) {
  using Kind = RequestQueue::Outcome::Kind;
  if (!reply.unavailable()) return {};
  return {.kind = reply.throttled() ? Kind::Throttled : Kind::Failed,
          .subject = call.subject.empty() ? call.path : call.subject,
          .retryAfter = reply.retryAfter};
}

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

Call dryRun(Call write) {
  write.path += "?dryRun=All";
  return write;
}

Api::Api(Loop& loop, HttpClient& http)
    : loop_(loop), http_(http), health_(loop, http), queue_(loop, [this](Id id) { send(id); }) {}

Handle Api::call(Call call, OnReply done) {
  const Id id = ++lastId_;
  const Pending& pending =
      pending_.emplace(id, Pending{.call = std::move(call), .done = std::move(done), .asked = loop_.mono()})
          .first->second;
  queue_.push(id, flowOf(pending.call), pending.call.priority);
  queue_.dispatch();
  return Handle([this, id] {
    if (!pending_.extract(id)) return;
    queue_.erase(id);
    queue_.dispatch();
  });
}

void Api::send(Id id) {
  Pending& pending = pending_.at(id);
  pending.sentAt = loop_.mono();
  if (pending.sentAt - pending.asked > pending.call.patience) {
    pending.request = loop_.after(0s, [this, id] {
      finish(id, {.status = 429, .message = "the API server is too busy with this namespace's other requests"});
    });
    return;
  }
  pending.request =
      http_.send(requestFor(pending.call), [this, id](const HttpResponse& response) { receive(id, response); });
}

void Api::receive(Id id, const HttpResponse& response) {
  Pending& pending = pending_.at(id);
  const Reply reply = readReply(response);
  ++counts_[{verbOf(pending.call.method), reply.status}];
  // The server may have closed a pooled connection just as we used it. That is no outage yet.
  if (reply.status == 0 && !reply.timedOut && !std::exchange(pending.resent, true)) {
    http_.dropIdleConnections();
    send(id);
    return;
  }
  if (pending.call.priority != Priority::Event || !reply.unavailable()) health_.noteReply(reply, pending.sentAt);
  queue_.learn(id, outcomeOf(pending.call, reply));
  finish(id, reply);
}

void Api::finish(Id id, const Reply& reply) {
  queue_.erase(id);
  // The callback runs before the dispatch, so that its next request can take the place that has just come free.
  pending_.extract(id).mapped().done(reply);
  queue_.dispatch();
}

/// A loaded server and a dead connection are both silent. So a slow request gets a copy on a new connection, which is
/// replaced from time to time. The first of the two to be answered is taken.
class Api::Stream : public Immovable, public std::enable_shared_from_this<Stream> {
 public:
  Stream(Api& api, std::string_view verb, HttpRequest request, BodyStream body, OnReply done)
      : api_(api), verb_(verb), request_(std::move(request)), body_(std::move(body)), done_(std::move(done)) {}

  void start() {
    send(0);
    awaitOpening();
  }

  void cancel() {
    copies_ = {};
    timer_ = {};
  }

 private:
  // A callback may drop the handle, so each callback keeps the stream alive.
  void send(std::size_t copy) {
    const auto self = shared_from_this();
    const auto receive = [self](std::string_view data) {
      self->api_.health_.noteData();
      self->body_.onData(data);
    };
    copies_.at(copy) =
        api_.http_.stream(request_, {.onOpen = [self, copy] { self->open(copy); }, .onData = receive},
                          [self, copy](const HttpResponse& response) { self->endCopy(copy, readReply(response)); });
  }

  void awaitOpening() {
    timer_ = api_.loop_.after(kBetweenOpeningChecks, [self = shared_from_this()] {
      const bool slow = self->api_.loop_.mono() - self->sentAt_ >= kSlowOpening;
      ServerHealth& health = self->api_.health_;
      if (slow && health.failedAfter(self->sentAt_)) {
        self->end({.message = "no answer within " + formatDuration(kSlowOpening), .timedOut = true});
        return;
      }
      health.suspect("no answer to a " + self->verb_, false);
      self->awaitOpening();
      if (self->api_.loop_.mono() < self->nextCopyAt_) return;
      self->nextCopyAt_ += kBetweenCopies;
      self->api_.http_.dropIdleConnections();
      self->send(1);
    });
  }

  void open(std::size_t copy) {
    openedAt_ = api_.loop_.mono();
    timer_ = {};
    copies_.at(1 - copy) = {};
    ++api_.counts_[{verb_, 200}];
    api_.health_.noteContact();
    if (body_.onOpen) body_.onOpen();
  }

  void endCopy(std::size_t copy, const Reply& reply) {
    // A 429 for the copy ends nothing: the original may be what fills the server's queue, and may yet be answered.
    if (copy == 1 && !openedAt_ && reply.throttled()) {
      ++api_.counts_[{verb_, reply.status}];
    } else {
      end(reply);
    }
  }

  void end(const Reply& reply) {
    const auto keep = shared_from_this();
    cancel();
    if (!openedAt_) ++api_.counts_[{verb_, reply.status}];
    // The server ends a watch on time, counted from when the watch opened. So a watch that overruns has gone silent.
    if (reply.timedOut && verb_ == "watch" && openedAt_ && *openedAt_ - sentAt_ < kWatchOverrun) {
      api_.health_.noteFailure(reply.message, true);
    } else if (!openedAt_ || reply.timedOut) {
      // Proxies cut long connections as a matter of course. If the server is gone, the next request will show it.
      api_.health_.noteReply(reply, sentAt_);
    }
    done_(reply);
  }

  Api& api_;
  std::string verb_;
  HttpRequest request_;
  BodyStream body_;
  OnReply done_;
  MonoTime sentAt_ = api_.loop_.mono();
  MonoTime nextCopyAt_ = sentAt_ + kSlowOpening;
  std::optional<MonoTime> openedAt_;
  std::array<Handle, 2> copies_;
  Handle timer_;
};

Handle Api::stream(std::string_view verb, std::string target, Duration timeout, BodyStream body, OnReply done) {
  const auto stream = std::make_shared<Stream>(*this, verb, requestFor({.path = std::move(target), .timeout = timeout}),
                                               std::move(body), std::move(done));
  stream->start();
  return Handle([stream] { stream->cancel(); });
}

}  // namespace kh::kube
