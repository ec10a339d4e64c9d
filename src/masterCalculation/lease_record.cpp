#include "masterCalculation/lease_record.h"

#include <algorithm>
#include <limits>

namespace kh::master {
namespace {

constexpr std::int64_t kLargestField = std::numeric_limits<std::int32_t>::max();

/// The API server insists on six fractional digits.
std::string formatMicroTime(WallTime time) {
  const std::string fraction = std::to_string(1000 + (time - std::chrono::floor<std::chrono::seconds>(time)).count());
  std::string text = formatTime(time);
  return text.insert(text.size() - 1, "." + fraction.substr(1) + "000");
}

kube::Call patch(const LeaseRecord& seen, const JsonObject& spec) {
  const JsonObject metadata = kube::precondition(seen.meta.version);
  return {.method = "PATCH",
          .path = kLeases.path(seen.meta.key),
          .body = JsonObject().object("metadata", metadata).object("spec", spec).str(),
          .priority = kube::Priority::Election};
}

}  // namespace

LeaseRecord readLease(JsonView object) {
  const JsonView spec = object["spec"];
  return {.meta = kube::readMeta(object),
          .holder = spec["holderIdentity"].text(),
          .duration =
              std::chrono::seconds(std::clamp<std::int64_t>(spec["leaseDurationSeconds"].integer(), 0, kLargestField)),
          .transitions = std::clamp<std::int64_t>(spec["leaseTransitions"].integer(), 0, kLargestField - 1)};
}

kube::Call holdLease(const LeaseRecord* seen, const config::Settings& settings, WallTime now) {
  const config::LeaseSettings& lease = settings.lease;
  JsonObject spec;
  spec.text("holderIdentity", settings.podName)
      .integer("leaseDurationSeconds", std::chrono::ceil<std::chrono::seconds>(lease.duration).count())
      .text("renewTime", formatMicroTime(now));
  if (seen == nullptr || seen->holder != settings.podName) {
    spec.text("acquireTime", formatMicroTime(now))
        .integer("leaseTransitions", seen != nullptr ? seen->transitions + 1 : 0);
  }
  kube::Call call{.method = "POST", .path = kLeases.collection(lease.ns), .priority = kube::Priority::Election};
  if (seen != nullptr) {
    call = patch(*seen, spec);
  } else {
    call.body = JsonObject().object("metadata", JsonObject().text("name", lease.name)).object("spec", spec).str();
  }
  // The time-out is short, so that one silent connection leaves time for another attempt.
  call.timeout = std::clamp<Duration>(lease.renewDeadline / 2, 1s, call.timeout);
  return call;
}

kube::Call releaseLease(const LeaseRecord& held, WallTime now) {
  return patch(held, JsonObject()
                         .text("holderIdentity", "")
                         .integer("leaseDurationSeconds", 1)
                         .text("renewTime", formatMicroTime(now)));
}

}  // namespace kh::master
