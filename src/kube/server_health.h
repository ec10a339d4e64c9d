#pragma once

#include <optional>
#include <string>

#include "base/async/loop.h"
#include "base/async/signal.h"
#include "http/client/client.h"
#include "kube/reply.h"

namespace kh::kube {

/// Whether the API server itself can be used. A request that hangs or fails may have met one namespace's webhook, so
/// the server is asked for its readiness before that counts as an outage.
class ServerHealth : public Immovable {
 public:
  ServerHealth(Loop& loop, HttpClient& http) : loop_(loop), http_(http), lastContact_(loop.mono()) {}

  void noteReply(const Reply& reply, MonoTime sentAt);
  void noteContact();
  /// Notes bytes of an answer that began earlier. They count as contact, but do not end an outage.
  void noteData() { lastContact_ = loop_.mono(); }
  /// Asks the server whether it is ready. If not, `why` describes the outage.
  void suspect(const std::string& why, bool connectionsInDoubt);
  void noteFailure(const std::string& why, bool silent);
  /// Says that a report could have gone unheard just now with no outage, as when this process was frozen.
  void noteReportingGap() { lastReportingGap_ = loop_.mono(); }

  /// When one connection goes silent the others probably have too, and long-lived ones should start afresh.
  Handle onSilence(std::function<void()> listener) { return silence_.listen(std::move(listener)); }
  [[nodiscard]] Duration sinceContact() const { return loop_.mono() - lastContact_; }
  /// Whether there is no outage, and the server has been heard within the time that a watch lasts.
  [[nodiscard]] bool isReachable() const { return outage_.empty() && sinceContact() < 30s; }
  /// Why the server cannot be used now; empty if it can.
  [[nodiscard]] const std::string& outage() const { return outage_; }
  /// The latest time at which this replica could have missed a report: in an outage, or in a gap that was noted.
  [[nodiscard]] std::optional<WallTime> lastReportingGap() const;
  [[nodiscard]] bool failedAfter(MonoTime time) const { return lastFailure_ > time; }

 private:
  void probe(const std::string& why);
  void announceSilence();

  Loop& loop_;
  HttpClient& http_;
  Signal<> silence_;
  Handle silenceNotice_;
  Handle probe_;
  MonoTime nextProbe_;
  bool connectionsInDoubt_ = false;
  MonoTime lastContact_;
  std::optional<MonoTime> lastReportingGap_;
  std::optional<MonoTime> lastFailure_;
  std::optional<MonoTime> lastComplaint_;
  std::string outage_;
  bool outageLogged_ = false;
};

}  // namespace kh::kube
