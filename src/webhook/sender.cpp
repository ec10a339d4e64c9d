#include "webhook/sender.h"

#include <algorithm>

#include "base/log.h"
#include "http/client/proxy.h"
#include "http/client/retry_after.h"

namespace kh::webhook {
namespace {

constexpr Duration kGathering = 2s;
// Slack takes one a second.
constexpr Duration kBetweenMessages = 1s;
constexpr Duration kLongestRetryWait = 10s;
constexpr Duration kLongestWait = 24h;
// Of a single change, which would otherwise hold up all later ones.
constexpr int kMostRefusals = 3;

}  // namespace

Receiver::Receiver(config::Webhook settings, const HttpClientFactory& makeClient) : settings_(std::move(settings)) {
  const Expected<Link> link = parseLink(settings_.url);
  if (!link) return;
  host_ = link->server.host;
  target_ = link->target;
  const Expected<std::string> proxy = chooseProxy(link->server, "", processEnvironment());
  if (!proxy) log::error("webhooks are sent with no proxy: " + proxy.error());
  client_ = makeClient({.url = link->origin, .proxyUrl = proxy ? *proxy : "", .oneRequestPerConnection = true});
}

bool Receiver::hearsOf(const run::Check& check) const {
  return isUsable() &&
         (settings_.namespaces.empty() || std::ranges::count(settings_.namespaces, check.meta.key.ns) > 0) &&
         std::ranges::includes(check.labels, settings_.labels);
}

Handle Receiver::post(const std::vector<const Change*>& changes, OnResponse done) {
  return client_->send({.method = "POST",
                        .target = target_,
                        .headers = {{"content-type", "application/json"}, {"connection", "close"}},
                        .body = writeMessage(changes, settings_.forSlack)},
                       std::move(done));
}

std::string Receiver::describeFailure(const HttpResponse& response) const {
  if (response.status != 0) return "it answers with status " + std::to_string(response.status);
  return response.failure.find(host_) == std::string::npos ? response.failure : "it cannot be reached";
}

void Sender::add(const std::shared_ptr<Delivery>& delivery) {
  ++delivery->unsettled;
  queue_.push_back({.delivery = delivery, .abandoned = delivery->abandoned, .since = loop_.mono()});
  if (!work_) sendAfter(kGathering);
}

status::DeliveryCounts Sender::counts() const {
  status::DeliveryCounts counts = counts_;
  for (const Waiting& waiting : queue_) {
    if (!waiting.delivery.expired()) ++counts.queued;
  }
  return counts;
}

void Sender::sendAfter(Duration delay) {
  work_ = loop_.after(delay, [this] { send(); });
}

void Sender::send() {
  queue_.remove_if([this](const Waiting& waiting) {
    if (*waiting.abandoned) ++counts_.dropped;
    return waiting.delivery.expired();
  });
  while (!queue_.empty() && loop_.mono() - queue_.front().since > kLongestWait) settle(1, counts_.dropped);
  std::vector<const Change*> changes;
  for (auto next = queue_.begin(); next != queue_.end() && changes.size() < mostChanges_; ++next)
    changes.push_back(&next->delivery.lock()->change);
  const auto done = [this, count = changes.size()](const HttpResponse& response) { finish(count, response); };
  work_ = changes.empty() ? Handle() : receiver_.post(changes, done);
}

void Sender::finish(std::size_t count, const HttpResponse& response) {
  const int status = response.status;
  const bool blamesMessage = status == 400 || status == 413 || status == 422;
  if (blamesMessage) mostChanges_ = std::max<std::size_t>(count / 2, 1);
  const bool refused = blamesMessage && count == 1 && ++refusals_ == kMostRefusals;
  const std::string complaint = response.ok() ? "" : receiver_.describeFailure(response);
  if (std::exchange(complaint_, complaint) != complaint) {
    log::always(response.ok() ? log::Level::Info : log::Level::Error,
                name_ + (response.ok() ? " takes messages again" : " is not taking messages: " + complaint));
  }
  if (!response.ok()) ++counts_.failedWrites;
  if (!response.ok() && !refused) {
    sendAfter(
        std::max({backoff_.next(loop_, kLongestRetryWait), readRetryAfter(response, loop_.wall()), kBetweenMessages}));
    return;
  }
  settle(count, refused ? counts_.dropped : counts_.written);
  backoff_.reset();
  refusals_ = 0;
  if (queue_.empty()) mostChanges_ = kMostChangesInMessage;
  work_ = {};
  if (!queue_.empty()) sendAfter(std::max(queue_.front().since + kGathering - loop_.mono(), kBetweenMessages));
}

void Sender::settle(std::size_t count, std::uint64_t& counter) {
  counter += count;
  for (; count > 0; --count, queue_.pop_front()) {
    const std::shared_ptr<Delivery> delivery = queue_.front().delivery.lock();
    if (delivery && --delivery->unsettled == 0 && delivery->onSettled) delivery->onSettled();
  }
}

}  // namespace kh::webhook
