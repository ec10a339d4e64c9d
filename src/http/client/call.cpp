#include "http/client/call.h"

#include <utility>

namespace kh {
namespace {

/// How much of a stream may wait for the loop before reading pauses.
constexpr std::size_t kBacklogBytes = std::size_t{64} << 10U;

}  // namespace

Handle HttpCall::begin(Loop& loop, Duration timeout, Reader reader, BodyStream body, OnResponse done) {
  loop_ = &loop;
  reader_ = std::move(reader);
  callbacks_ = std::make_shared<const Callbacks>(Callbacks{std::move(body), std::move(done)});
  // The deadline's timer keeps the call alive, and ends it if the loop is destroyed first.
  const auto owner = std::make_shared<Handle>([self = shared_from_this()] { self->end(); });
  deadline_ = loop.after(timeout, [this, owner, timeout] {
    if (reader_.beforeTimeout) reader_.beforeTimeout();
    // A whole response may only be waiting for its turn.
    if (mail_.response) receive();
    complete({.failure = "timed out after " + formatDuration(timeout), .timedOut = true});
  });
  return Handle([weak = weak_from_this()] {
    if (const auto self = weak.lock()) self->end();
  });
}

void HttpCall::open() {
  mail_.opened = true;
  wakeLoop();
}

bool HttpCall::deliver(std::string_view data) {
  if (ended() || data.empty()) return true;
  mail_.data += data;
  wakeLoop();
  return mail_.data.size() < kBacklogBytes;
}

void HttpCall::finish(HttpResponse response) {
  mail_.response = std::move(response);
  wakeLoop();
}

void HttpCall::wakeLoop() {
  if (ended() || std::exchange(awake_, true)) return;
  loop_->post([self = shared_from_this()] { self->receive(); });
}

void HttpCall::receive() {
  awake_ = false;
  if (ended()) return;
  const auto callbacks = callbacks_;
  const BodyStream& body = callbacks->body;
  if (body.flow && body.flow->closed) {
    body.flow->onOpen = [weak = weak_from_this()] {
      if (const auto self = weak.lock()) self->wakeLoop();
    };
    return;
  }
  const Mail mail = std::exchange(mail_, {});
  if (mail.response) reader_.abort = nullptr;
  // Any callback may drop the handle.
  if (mail.opened && body.onOpen) body.onOpen();
  if (!ended() && !mail.data.empty() && body.onData) body.onData(mail.data);
  if (!ended() && mail.data.size() >= kBacklogBytes) reader_.resume();
  if (mail.response) complete(*mail.response);
}

void HttpCall::complete(const HttpResponse& response) {
  const auto callbacks = callbacks_;
  end();
  if (callbacks && callbacks->done) callbacks->done(response);
}

void HttpCall::end() {
  if (ended()) return;
  const auto dropped = std::exchange(callbacks_, nullptr);
  if (reader_.abort) reader_.abort();
  deadline_ = {};
}

}  // namespace kh
