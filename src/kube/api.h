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
  /// A call that has waited longer than this in the queue is not sent, and its caller gets a 429.
  Duration patience = Duration::max();
  /// The name of the object that the call is about, where the path does not give it.
  std::string subject;
};

/// A call that deletes the object with this UID, and not a later object of the same name.
Call deletion(const Resource& resource, const Meta& object, Priority priority, JsonObject options = {});
/// Makes a write a dry run: permissions and admission judge it, and nothing is stored.
Call dryRun(Call write);

/// The API server. A call may be sent twice, so every write must be safe to repeat. After a 429, the caller waits for
/// the reply's `retryAfter`.
class Api : public Immovable {
 public:
  /// Keyed by Kubernetes verb and status code; 0 is no answer.
  using Counts = std::map<std::pair<std::string, int>, std::uint64_t>;

  Api(Loop& loop, HttpClient& http);

  Handle call(Call call, OnReply done);
  /// Sends a list or a watch, without queueing. A healthy server has all of `timeout` to begin its answer.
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
