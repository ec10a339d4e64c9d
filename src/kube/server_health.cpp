#include "kube/server_health.h"

#include <algorithm>

#include "base/log.h"

namespace kh::kube {
namespace {

constexpr Duration kProbeTimeout = 5s;
constexpr Duration kBetweenProbes = 1s;
// A server that fails every other request would otherwise fill the log.
constexpr Duration kBetweenComplaints = 60s;

}  // namespace

void ServerHealth::noteReply(const Reply& reply, MonoTime sentAt) {
  if (!reply.unavailable() || reply.throttled() || reply.tooLarge) {
    noteContact();
  } else if (reply.status == 401 || (reply.status == 0 && !reply.timedOut)) {
    noteFailure(reply.message, false);
  } else {
    if (reply.timedOut && lastContact_ <= sentAt) announceSilence();
    suspect(reply.message, reply.timedOut);
  }
}

void ServerHealth::suspect(const std::string& why, bool connectionsInDoubt) {
  connectionsInDoubt_ = connectionsInDoubt_ || connectionsInDoubt;
  if (!probe_) probe_ = loop_.after(std::max<Duration>(nextProbe_ - loop_.mono(), 0s), [this, why] { probe(why); });
}

void ServerHealth::probe(const std::string& why) {
  if (std::exchange(connectionsInDoubt_, false)) http_.dropIdleConnections();
  nextProbe_ = loop_.mono() + kBetweenProbes;
  const HttpRequest request{.target = "/readyz", .headers = {{"user-agent", "kuberhealthy"}}, .timeout = kProbeTimeout};
  probe_ = http_.send(request, [this, why, sentAt = loop_.mono()](const HttpResponse& response) {
    const Reply reply = readReply(response);
    if (reply.status >= 500 || (reply.unavailable() && !reply.throttled())) {
      noteFailure(why, reply.timedOut && lastContact_ <= sentAt);
    } else {
      noteContact();
    }
    probe_ = {};
  });
}

void ServerHealth::announceSilence() {
  http_.dropIdleConnections();
  silenceNotice_ = loop_.after(0s, [this] { silence_.emit(); });
}

void ServerHealth::noteFailure(const std::string& why, bool silent) {
  lastFailure_ = lastReportingGap_ = loop_.mono();
  outage_ = why;
  if (!outageLogged_ && (!lastComplaint_ || loop_.mono() - *lastComplaint_ > kBetweenComplaints)) {
    outageLogged_ = true;
    lastComplaint_ = loop_.mono();
    log::error("cannot use the API server, and will keep trying: " + outage_);
  }
  if (silent) announceSilence();
}

void ServerHealth::noteContact() {
  lastContact_ = loop_.mono();
  if (outage_.empty()) return;
  noteReportingGap();
  outage_.clear();
  if (std::exchange(outageLogged_, false)) log::always(log::Level::Info, "the API server answers again");
}

std::optional<WallTime> ServerHealth::lastReportingGap() const {
  if (!outage_.empty()) return loop_.wall();
  if (!lastReportingGap_) return std::nullopt;
  return after(loop_.wall(), *lastReportingGap_ - loop_.mono());
}

}  // namespace kh::kube
