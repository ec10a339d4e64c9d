#include "influx/forwarder.h"

#include <algorithm>

#include "base/format/json.h"
#include "base/log.h"

namespace kh::influx {
namespace {

constexpr std::size_t kMostQueued = 10000;
constexpr std::size_t kBatchPoints = 1000;
// Under the 1 MiB that proxies commonly allow.
constexpr std::size_t kBatchBytes = std::size_t{512} << 10U;
constexpr Duration kBatchDelay = 500ms;
constexpr Duration kLongestRetryWait = 10s;
constexpr Duration kFlushTime = 5s;

HttpRequest writeRequest(const config::InfluxSettings& settings) {
  HttpRequest request{.method = "POST", .headers = {{"content-type", "text/plain; charset=utf-8"}}};
  if (!settings.token.empty() && !settings.bucket.empty()) {
    request.target =
        "/api/v2/write?org=" + percentEncode(settings.organization) + "&bucket=" + percentEncode(settings.bucket);
    request.headers["authorization"] = "Token " + settings.token;
    return request;
  }
  request.target = "/write?db=" + percentEncode(settings.database);
  if (!settings.username.empty()) {
    request.headers["authorization"] = "Basic " + base64Encode(settings.username + ":" + settings.password);
  } else if (!settings.token.empty()) {
    request.headers["authorization"] = "Token " + settings.token;
  }
  return request;
}

std::string messageOf(const HttpResponse& response) {
  const JsonDocument body(response.body);
  const std::string message = body.root()["error"].text() + body.root()["message"].text();
  return message.empty() ? std::string(trim(response.body)) : message;
}

std::string adviceFor(int status) {
  if (status == 401 || status == 403) return "; check influxUsername and influxPassword, or influxToken";
  return status == 404 ? "; check influxURL, and influxDB or influxOrg and influxBucket" : "";
}

/// InfluxDB stores the rest of a batch of which it refuses some, as when they are past its retention.
std::size_t countRefused(const HttpResponse& response, std::size_t sent) {
  constexpr std::string_view kMark = "dropped=";
  const std::string message = messageOf(response);
  const std::size_t mark = message.rfind(kMark);
  if (mark == std::string::npos) return sent;
  const std::int64_t count = parseInteger(message.substr(mark + kMark.size())).value_or(0);
  return count > 0 ? std::min(static_cast<std::size_t>(count), sent) : sent;
}

}  // namespace

void Forwarder::configure(const config::InfluxSettings& settings) {
  if (std::exchange(settings_, settings) == settings) return;
  work_ = {};
  sending_ = 0;
  complaint_.reset();
  backoff_.reset();
  client_ = settings_.enabled ? makeClient_({.url = settings_.url}) : nullptr;
  if (!client_) dropAll("InfluxDB was turned off");
  sendAfter(0s);
}

void Forwarder::add(std::string line) {
  if (!client_) return;
  if (queue_.size() == kMostQueued) {
    queue_.pop_front();
    ++counts_.dropped;
    if (sending_ > 0) --sending_;
    if (!std::exchange(overflowing_, true)) log::error("10,000 points wait for InfluxDB; the oldest are being dropped");
  }
  queue_.push_back(std::move(line));
  if (!work_) sendAfter(kBatchDelay);
}

bool Forwarder::hasRoom() const {
  return queue_.size() < kBatchPoints;
}

void Forwarder::flush() {
  if (sending_ == 0) sendAfter(0s);
  flushDeadline_ = loop_.after(kFlushTime, [this] {
    dropAll("InfluxDB did not take them before we had to leave");
    configure({});
  });
}

status::DeliveryCounts Forwarder::counts() const {
  status::DeliveryCounts counts = counts_;
  counts.queued = queue_.size();
  return counts;
}

void Forwarder::sendAfter(Duration delay) {
  work_ = queue_.empty() ? Handle() : loop_.after(delay, [this] { send(); });
}

void Forwarder::send() {
  HttpRequest request = writeRequest(settings_);
  while (sending_ < std::min(queue_.size(), kBatchPoints) && request.body.size() < kBatchBytes) {
    request.body += queue_[sending_++];
  }
  work_ = client_->send(std::move(request), [this](const HttpResponse& response) { finishWrite(response); });
}

void Forwarder::finishWrite(const HttpResponse& response) {
  const std::size_t sent = std::exchange(sending_, 0);
  const bool retried = response.status == 0 || response.status == 429 || response.status >= 500;
  if (!response.ok()) {
    ++counts_.failedWrites;
    complain(response, retried);
  } else if (std::exchange(complaint_, std::nullopt)) {
    log::always(log::Level::Info, "InfluxDB takes points again");
  }
  if (retried) {
    if (response.timedOut) client_->dropIdleConnections();
    sendAfter(backoff_.next(loop_, flushDeadline_ ? 1s : kLongestRetryWait));
    return;
  }
  const std::size_t refused = response.ok() ? 0 : countRefused(response, sent);
  counts_.dropped += refused;
  counts_.written += sent - refused;
  queue_.erase(queue_.begin(), queue_.begin() + static_cast<std::ptrdiff_t>(sent));
  overflowing_ = false;
  backoff_.reset();
  room_.emit();
  sendAfter(hasRoom() && !flushDeadline_ ? kBatchDelay : 0s);
}

void Forwarder::complain(const HttpResponse& response, bool retried) {
  if (std::exchange(complaint_, response.status) == response.status) return;
  const std::string cause = response.status == 0
                                ? response.failure
                                : "HTTP " + std::to_string(response.status) + " " + quote(messageOf(response));
  log::error(retried ? "cannot write to InfluxDB, and will keep trying: " + cause
                     : "InfluxDB refuses points, so they are dropped: " + cause + adviceFor(response.status));
}

void Forwarder::dropAll(const std::string& why) {
  if (!queue_.empty()) log::error("dropped " + std::to_string(queue_.size()) + " points: " + why);
  counts_.dropped += queue_.size();
  queue_.clear();
}

}  // namespace kh::influx
