#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/http.h"
#include "base/loop.h"
#include "base/signal.h"
#include "kube/object.h"
#include "kube/reply.h"

namespace kh::kube {

/// Who goes first when requests queue: finishing work comes before starting more.
enum class Priority : std::uint8_t { Election, Report, Run, Start, Cleanup };

struct Call {
  /// PATCH is a merge patch.
  std::string method = "GET";
  std::string path;
  std::string body;
  Priority priority = Priority::Run;
  Duration timeout = 10s;
  /// If 429s have held it up for longer, it is out of date, and its caller gets a 429.
  Duration patience = Duration::max();
};

/// Deletes this very object, and not a later one of its name.
Call deletion(const Resource& resource, const Meta& object, Priority priority, JsonObject options = {});

/// The API server: a bounded number of requests in flight, by priority, and a record of whether it answers.
/// A call may be sent twice, so every write must be safe to repeat. 429 is waited out here.
class Api : public Pinned {
 public:
  /// Keyed by Kubernetes verb and status code; 0 is no answer.
  using Counts = std::map<std::pair<std::string, int>, std::uint64_t>;

  Api(Loop& loop, HttpClient& http);

  Handle call(Call call, OnReply done);
  /// A list or a watch. It does not queue, and is not repeated.
  Handle stream(std::string_view verb, std::string target, Duration timeout, BodyStream body, OnReply done);

  /// When one connection goes silent the others probably have too, and long-lived ones should start afresh.
  Handle onSilence(std::function<void()> listener) { return silence_.listen(std::move(listener)); }
  [[nodiscard]] Duration sinceContact() const { return loop_.mono() - lastContact_; }
  /// Why the server cannot be used now; empty if it can.
  [[nodiscard]] const std::string& outage() const { return outage_; }
  /// The latest time at which this replica could not use the server, and so could not have stored a report.
  [[nodiscard]] std::optional<WallTime> lastOutage() const;
  /// For such a time that no request shows, as when this process was frozen.
  void noteOutage() { lastOutage_ = loop_.mono(); }
  [[nodiscard]] const Counts& counts() const { return counts_; }
  [[nodiscard]] Loop& loop() const { return loop_; }

 private:
  using Place = std::pair<Priority, std::uint64_t>;
  struct Pending {
    Call call;
    OnReply done;
    MonoTime asked;
    bool resent = false;
    Handle request;
  };

  void pump();
  void endThrottle();
  void finish(Place place, const HttpResponse& response);
  void noteReply(const Reply& reply, bool timedOut);
  void noteContact();

  Loop& loop_;
  HttpClient& http_;
  std::map<Place, Pending> waiting_;
  std::map<Place, Pending> inFlight_;
  std::uint64_t sequence_ = 0;
  Handle throttle_;
  Signal<> silence_;
  Handle silenceNotice_;
  MonoTime lastContact_;
  std::optional<MonoTime> lastOutage_;
  std::optional<MonoTime> lastComplaint_;
  std::string outage_;
  bool outageLogged_ = false;
  Counts counts_;
};

}  // namespace kh::kube
