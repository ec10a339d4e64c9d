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
    /// The call ended before the response did.
    std::function<void()> abort;
    /// Follows a deliver() that returned false.
    std::function<void()> resume;
  };

  /// The call ends with its response, its deadline, its handle or the loop, whichever is first.
  Handle begin(Loop& loop, Duration timeout, Reader reader, BodyStream body, OnResponse done);

  // For the reader. Once the call has ended they do nothing.
  void open();
  /// False if the loop is behind: read no more until resumed.
  [[nodiscard]] bool deliver(std::string_view data);
  void finish(HttpResponse response);

 private:
  class Receiver;
  struct Mail {
    bool opened = false;
    std::string data;
    std::optional<HttpResponse> response;
  };

  void wakeLoop();
  /// After a turn that left the mail where it was.
  void wakeAgain();
  Mail collect();
  void detach();

  /// Null once the call has ended.
  Loop* loop_ = nullptr;
  std::weak_ptr<Receiver> receiver_;
  Mail mail_;
  bool awake_ = false;
};

}  // namespace kh
