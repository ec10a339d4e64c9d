#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "base/async/loop.h"
#include "http/client/client.h"
#include "kube/object.h"
#include "kube/reply.h"
#include "kube/request_queue.h"
#include "kube/server_health.h"

namespace kh::kube {

/// How long after its own time limit a watch is given up.
inline constexpr Duration kWatchOverrun = 3s;

struct Call {
  /// PATCH is a merge patch.
  std::string method = "GET";
  std::string path;
  std::string body;
  Priority priority = Priority::Run;
  Duration timeout = 10s;
  /// If it has waited longer for its turn, it is out of date, and its caller gets a 429.
  Duration patience = Duration::max();
  /// The object that it is about, where the path does not say.
  std::string subject;
};

/// Deletes this very object, and not a later one of its name.
Call deletion(const Resource& resource, const Meta& object, Priority priority, JsonObject options = {});
/// The same write, judged by permissions and admission, and not carried out.
Call dryRun(Call write);

/// The API server. A call may be sent twice, so every write must be safe to repeat. After a 429, the caller waits for
/// the reply's `retryAfter`.
class Api : public Immovable {
 public:
  /// Keyed by Kubernetes verb and status code; 0 is no answer.
  using Counts = std::map<std::pair<std::string, int>, std::uint64_t>;

  Api(Loop& loop, HttpClient& http);

  Handle call(Call call, OnReply done);
  /// A list or a watch. It does not queue. While the server is healthy, it has all of `timeout` to begin its answer.
  Handle stream(std::string_view verb, std::string target, Duration timeout, BodyStream body, OnReply done);

  ServerHealth& health() { return health_; }
  [[nodiscard]] const ServerHealth& health() const { return health_; }
  [[nodiscard]] const RequestQueue& queue() const { return queue_; }
  [[nodiscard]] const Counts& counts() const { return counts_; }
  [[nodiscard]] Loop& loop() const { return loop_; }

 private:
  using Id = RequestQueue::Id;
  struct Pending {
    Call call;
    OnReply done;
    MonoTime asked;
    MonoTime sentAt;
    bool resent = false;
    Handle request;
  };
  class Stream;

  void send(Id id);
  void receive(Id id, const HttpResponse& response);
  void finish(Id id, const Reply& reply);

  Loop& loop_;
  HttpClient& http_;
  ServerHealth health_;
  RequestQueue queue_;
  std::map<Id, Pending> pending_;
  Id lastId_ = 0;
  Counts counts_;
};

}  // namespace kh::kube
