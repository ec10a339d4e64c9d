#include "run/engine/events.h"

#include "base/log.h"

namespace kh::run {
namespace {

// When every check of a namespace fails at once, the first Events tell the story.
constexpr std::size_t kMostWaiting = 100;
constexpr int kMostEventAttempts = 5;
constexpr std::size_t kLongestEventMessage = 1024;
constexpr std::size_t kLongestEventStem = 200;
constexpr Duration kRestWhenForbidden = 10min;

std::string render(const Check& check, const Event& event, const std::string& self, Loop& loop) {
  const kube::Key& key = check.meta.key;
  const std::string stem = key.name.substr(0, key.name.find_last_not_of(".-", kLongestEventStem) + 1);
  const std::string now = formatTime(loop.wall());
  return JsonObject()
      .object("metadata", JsonObject().text("name", stem + "." + std::to_string(loop.random())))
      .object("involvedObject", check.reference().text("namespace", key.ns))
      .text("type", event.warning ? "Warning" : "Normal")
      .text("reason", event.reason)
      .text("message", cutUtf8(event.message, kLongestEventMessage))
      .object("source", JsonObject().text("component", "kuberhealthy").text("host", self))
      .text("firstTimestamp", now)
      .text("lastTimestamp", now)
      .integer("count", 1)
      .str();
}

}  // namespace

Events::Events(kube::Api& api, std::string self)
    : api_(api), self_(std::move(self)), forbidden_(api.loop(), kRestWhenForbidden) {}

void Events::record(const Check& check, const Event& event) {
  const kube::Key& key = check.meta.key;
  if (forbidden_.contains(key.ns)) return;
  Requests& requests = requests_[key.ns];
  if (requests.size() >= kMostWaiting) return;
  const kube::Call call{.method = "POST",
                        .path = kube::kEvents.collection(key.ns),
                        .body = render(check, event, self_, api_.loop()),
                        .priority = kube::Priority::Event,
                        .subject = key.name};
  send(key.ns, requests.emplace(requests.end()), call, 1);
}

void Events::send(const std::string& ns, Requests::iterator place, const kube::Call& call, int attempt) {
  *place = api_.call(call, [this, ns, place, call, attempt](const kube::Reply& reply) {
    if (reply.throttled() && attempt < kMostEventAttempts) {
      *place = api_.loop().after(std::max<Duration>(reply.retryAfter, 1s),
                                 [=, this] { send(ns, place, call, attempt + 1); });
      return;
    }
    requests_.at(ns).erase(place);
    if (requests_.at(ns).empty()) requests_.erase(ns);
    if (!reply.forbidden() || reply.namespaceTerminating()) return;
    forbidden_.add(ns);
    if (!std::exchange(saidForbidden_, true)) {
      log::warning("not allowed to create Events; all else works without them: " + reply.message);
    }
  });
}

}  // namespace kh::run
