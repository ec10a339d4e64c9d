#include "run/events.h"

#include "base/log.h"

namespace kh::run {
namespace {

// When every check fails at once, the first Events tell the story.
constexpr std::size_t kMostWaiting = 100;
constexpr std::size_t kLongestMessage = 1024;
constexpr std::size_t kLongestStem = 200;
constexpr Duration kRestWhenForbidden = 10min;

std::string render(const Workload& workload, const Event& event, const std::string& self, Loop& loop) {
  const kube::Key& key = workload.meta.key;
  const std::string stem = key.name.substr(0, key.name.find_last_not_of(".-", kLongestStem) + 1);
  const std::string now = formatTime(loop.wall());
  return JsonObject()
      .object("metadata", JsonObject().text("name", stem + "." + std::to_string(loop.random())))
      .object("involvedObject", workload.reference().text("namespace", key.ns))
      .text("type", event.warning ? "Warning" : "Normal")
      .text("reason", event.reason)
      .text("message", cutUtf8(event.message, kLongestMessage))
      .object("source", JsonObject().text("component", "kuberhealthy").text("host", self))
      .text("firstTimestamp", now)
      .text("lastTimestamp", now)
      .integer("count", 1)
      .str();
}

}  // namespace

void Events::record(const Workload& workload, const Event& event) {
  Loop& loop = api_.loop();
  if (requests_.size() >= kMostWaiting || (forbiddenAt_ && loop.mono() - *forbiddenAt_ < kRestWhenForbidden)) return;
  const auto place = requests_.emplace(requests_.end());
  *place = api_.call({.method = "POST",
                      .path = kube::kEvents.collection(workload.meta.key.ns),
                      .body = render(workload, event, self_, loop),
                      .priority = kube::Priority::Cleanup},
                     [this, place](const kube::Reply& reply) {
                       requests_.erase(place);
                       if (!reply.forbidden() || reply.message.find("being terminated") != std::string::npos) return;
                       if (!std::exchange(forbiddenAt_, api_.loop().mono())) {
                         log::warning("not allowed to create Events; all else works without them: " + reply.message);
                       }
                     });
}

}  // namespace kh::run
