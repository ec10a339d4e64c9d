#include "http/client/call.h"

#include <utility>

namespace kh {
namespace {

/// How much of a stream may wait for the loop before reading pauses.
constexpr std::size_t kBacklogBytes = std::size_t{64} << 10U;

}  // namespace

/// Runs a call's callbacks on the loop. The deadline's timer owns the receiver, so it cannot outlive the loop.
class HttpCall::Receiver : public Immovable {
 public:
  Receiver(std::shared_ptr<HttpCall> call, Reader reader, BodyStream body, OnResponse done)
      : call_(std::move(call)), reader_(std::move(reader)), body_(std::move(body)), done_(std::move(done)) {}
  ~Receiver() override { end(); }

  void keep(Handle deadline) { deadline_ = std::move(deadline); }

  void receive() {
    if (body_.flow && body_.flow->closed) {
      body_.flow->onOpen = [call = std::weak_ptr(call_)] {
        if (const auto alive = call.lock()) alive->wakeAgain();
      };
      return;
    }
    const Mail mail = call_->collect();
    if (mail.response) reader_.abort = nullptr;
    // Any callback may drop the handle.
    if (!ended_ && mail.opened && body_.onOpen) body_.onOpen();
    if (!ended_ && !mail.data.empty() && body_.onData) body_.onData(mail.data);
    if (!ended_ && mail.data.size() >= kBacklogBytes) reader_.resume();
    if (mail.response) complete(*mail.response);
  }

  void expire(Duration timeout) {
    // A whole response may only be waiting for its turn.
    if (call_->mail_.response) receive();
    complete({.failure = "timed out after " + formatDuration(timeout), .timedOut = true});
  }

  void complete(const HttpResponse& response) {
    if (ended_) return;
    end();
    if (done_) done_(response);
  }

  void end() {
    if (std::exchange(ended_, true)) return;
    call_->detach();
    if (reader_.abort) reader_.abort();
    deadline_ = {};
  }

 private:
  std::shared_ptr<HttpCall> call_;
  Reader reader_;
  BodyStream body_;
  OnResponse done_;
  Handle deadline_;
  bool ended_ = false;
};

Handle HttpCall::begin(Loop& loop, Duration timeout, Reader reader, BodyStream body, OnResponse done) {
  const auto receiver =
      std::make_shared<Receiver>(shared_from_this(), std::move(reader), std::move(body), std::move(done));
  receiver->keep(loop.after(timeout, [receiver, timeout] { receiver->expire(timeout); }));
  loop_ = &loop;
  receiver_ = receiver;
  return Handle([weak = receiver_] {
    if (const auto alive = weak.lock()) alive->end();
  });
}

void HttpCall::open() {
  mail_.opened = true;
  wakeLoop();
}

bool HttpCall::deliver(std::string_view data) {
  if (loop_ == nullptr || data.empty()) return true;
  mail_.data += data;
  wakeLoop();
  return mail_.data.size() < kBacklogBytes;
}

void HttpCall::finish(HttpResponse response) {
  mail_.response = std::move(response);
  wakeLoop();
}

void HttpCall::wakeLoop() {
  if (loop_ == nullptr || std::exchange(awake_, true)) return;
  loop_->post([weak = receiver_] {
    if (const auto receiver = weak.lock()) receiver->receive();
  });
}

void HttpCall::wakeAgain() {
  awake_ = false;
  wakeLoop();
}

HttpCall::Mail HttpCall::collect() {
  awake_ = false;
  return std::exchange(mail_, {});
}

void HttpCall::detach() {
  loop_ = nullptr;
}

}  // namespace kh
