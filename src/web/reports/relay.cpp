#include "web/reports/relay.h"

namespace kh::web {
namespace {

// This delay outlasts the refusal of an unknown uuid and any clock skew, so a later report is clearly later.
constexpr Duration kFirstWait = 3s;
constexpr Duration kBetweenAttempts = 200ms;
// A replica that takes longer may be cut off too. It keeps the copy, so trying another loses nothing.
constexpr Duration kAttemptTimeout = 2s;
constexpr std::size_t kMostUnderWay = 16;
// Each relayed body may be 1 MiB. A report past this limit is still held here, but is not relayed.
constexpr std::size_t kMostRelayedBytes = std::size_t{32} << 20U;

}  // namespace

struct Relay::Attempts {
  HttpRequest request;
  std::function<void()> stored;
  Handle work;
  Handle counted;
};

Handle Relay::pass(const std::string& uuid, bool v3, const std::string& body, WallTime arrived,
                   std::function<void()> stored) {
  if (!service_ || heldBytes_ + body.size() > kMostRelayedBytes) return {};
  heldBytes_ += body.size();
  // The Service chooses a replica for each connection, so no connection is used twice.
  const auto attempts = std::make_shared<Attempts>(Attempts{
      .request = {.method = "POST",
                  .headers = {{"kh-run-uuid", uuid},
                              {std::string(kRelayedHeader), std::to_string(arrived.time_since_epoch().count())},
                              {"connection", "close"}},
                  .body = body,
                  .timeout = kAttemptTimeout},
      .stored = std::move(stored)});
  if (v3) attempts->request.headers.emplace(kRelayedV3Header, "true");
  attempts->work = loop_.after(kFirstWait, [this, &own = *attempts] { attempt(own); });
  return Handle([this, attempts] {
    attempts->work = {};
    heldBytes_ -= attempts->request.body.size();
  });
}

void Relay::attempt(Attempts& attempts) {
  const auto tryAgain = [this, &attempts] {
    attempts.work = loop_.after(kBetweenAttempts, [this, &attempts] { attempt(attempts); });
  };
  if (underWay_ >= kMostUnderWay) {
    tryAgain();
    return;
  }
  ++underWay_;
  attempts.counted = Handle([this] { --underWay_; });
  attempts.work = service_->send(attempts.request, [&attempts, tryAgain](const HttpResponse& response) {
    attempts.counted = {};
    if (response.ok()) {
      std::exchange(attempts.stored, nullptr)();
    } else if (response.status == 0 || response.status >= 500) {
      tryAgain();
    }
  });
}

}  // namespace kh::web
