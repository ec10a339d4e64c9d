#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/async/loop.h"
#include "http/client/client.h"

namespace kh {

/// Carries one response from its reader to callbacks, and keeps the request's deadline. The callbacks run in tasks of
/// their own, as the reader cannot be cancelled in mid-step.
class HttpCall : public Immovable, public std::enable_shared_from_this<HttpCall> {
 public:
  struct Reader {
    /// Called when the call ends before the response does.
    std::function<void()> abort;
    /// Called when there is room again, after deliver() returned false.
    std::function<void()> resume;
    /// Called at the deadline. The reader may still finish() with what it has.
    std::function<void()> beforeTimeout;
  };

  /// The call ends with its response, its deadline, its handle or the loop, whichever is first.
  Handle begin(Loop& loop, Duration timeout, Reader reader, BodyStream body, OnResponse done);

  // The reader calls these three. They do nothing once the call has ended.
  void open();
  /// False if the loop is behind: read no more until resumed.
  [[nodiscard]] bool deliver(std::string_view data);
  void finish(HttpResponse response);

 private:
  struct Callbacks {
    BodyStream body;
    OnResponse done;
  };
  /// What the reader has handed over, and the callbacks have yet to get.
  struct Mail {
    bool opened = false;
    std::string data;
    std::optional<HttpResponse> response;
  };

  [[nodiscard]] bool ended() const { return !callbacks_; }
  void wakeLoop();
  void receive();
  void complete(const HttpResponse& response);
  void end();

  Loop* loop_ = nullptr;
  Reader reader_;
  /// Shared, as a callback may end the call while it runs.
  std::shared_ptr<const Callbacks> callbacks_;
  Handle deadline_;
  Mail mail_;
  bool awake_ = false;
};

/// A callback for HttpCall::Reader that does not keep the reader alive, as the reader owns the call.
template <typename Owner>
std::function<void()> ifAlive(const std::shared_ptr<Owner>& reader, void (Owner::*action)()) {
  return [weak = std::weak_ptr(reader), action] {
    if (const auto alive = weak.lock()) ((*alive).*action)();
  };
}

}  // namespace kh
