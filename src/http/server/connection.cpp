#include "http/server/connection.h"

#include <array>
#include <exception>

#include "base/format/text.h"
#include "base/log.h"

namespace kh::http {
namespace {

namespace asio = boost::asio;
using ErrorCode = boost::system::error_code;
using Status = Transport::Status;

/// Closing with input unread resets the connection, and the peer may lose our answer. So we go on reading this long.
constexpr Duration kLingerTime = 2s;
constexpr std::size_t kReadsPerTurn = 16;
constexpr std::size_t kWrittenBytesPerTurn = std::size_t{256} << 10U;

std::string sourceOf(const asio::ip::tcp::socket& socket) {
  ErrorCode gone;
  const auto address = socket.remote_endpoint(gone).address();
  if (gone) return {};
  if (address.is_v6() && address.to_v6().is_v4_mapped()) {
    return asio::ip::make_address_v4(asio::ip::v4_mapped, address.to_v6()).to_string();
  }
  return address.to_string();
}

}  // namespace

Connections::Connection::Connection(std::shared_ptr<Connections> all, Socket socket)
    : all_(std::move(all)),
      limits_(all_->limits_),
      socket_(std::move(socket)),
      source_(sourceOf(socket_)),
      transport_(all_->makeTransport_(socket_.native_handle())) {}

void Connections::Connection::start() {
  ErrorCode ignored;
  socket_.non_blocking(true, ignored);
  socket_.set_option(asio::ip::tcp::no_delay(true), ignored);
  place_ = all_->waiting_.insert(all_->waiting_.end(), shared_from_this());
  enter(State::Reading, limits_.sendRequest);
  awaitInput();
}

const std::string* Connections::Connection::sending() const {
  return state_ == State::Writing ? body_.get() : nullptr;
}

void Connections::Connection::refuse(Response response) {
  framing_ = {.headOnly = reader_ && reader_->framing().headOnly};
  refused_ = true;
  dropInput();
  write(std::move(response));
}

void Connections::Connection::shed() {
  if (state_ == State::Reading) {
    refuse(busy("unfinished requests hold more than the limit of " + formatSize(limits_.bufferedBytes)));
    return;
  }
  refused_ = true;
  framing_.keepAlive = false;
  dropInput();
}

void Connections::Connection::evict() {
  if (expectsRequest()) {
    const Response notice = textResponse(408, "this was the slowest connection when the server reached its limit of " +
                                                  std::to_string(limits_.connections) + " connections");
    writeNow(formatHead(notice, {}, all_->loop_.wall()) + *notice.body);
  }
  close();
}

void Connections::Connection::closeIfUnused() {
  ErrorCode ignored;
  if (stream_ || (expectsRequest() && !reader_ && socket_.available(ignored) == 0)) close();
}

void Connections::Connection::close() {
  if (state_ == State::Closed) return;
  const auto self = shared_from_this();
  list().erase(place_);
  state_ = State::Closed;
  deadline_ = {};
  body_.reset();
  stream_.reset();
  dropInput();
  ErrorCode ignored;
  socket_.close(ignored);
  all_->reportIfDrained();
}

void Connections::Connection::enter(State state, Duration limit) {
  List& previous = list();
  state_ = state;
  list().splice(list().end(), previous, place_);
  deadline_ = all_->loop_.after(limit, [this, limit] { shared_from_this()->expire(formatDuration(limit)); });
}

void Connections::Connection::expire(const std::string& limit) {
  if (state_ == State::Idle) {
    refuse(textResponse(408, "the connection was idle for longer than the limit of " + limit));
  } else if (state_ == State::Reading) {
    refuse(textResponse(408, "the request was not sent within the limit of " + limit));
  } else if (state_ == State::Handling) {
    refuse(busy("the server had no answer within the limit of " + limit));
  } else {
    close();
  }
}

void Connections::Connection::awaitInput(Socket::wait_type readiness) {
  if (std::exchange(awaitingInput_, true)) return;
  whenReady(all_->loop_, socket_, readiness, [self = shared_from_this()] {
    self->awaitingInput_ = false;
    if (self->expectsRequest() || self->state_ == State::Lingering || self->stream_) self->read();
  });
}

void Connections::Connection::read() {
  std::array<char, kReadBytes> buffer;
  const auto [status, size] = transport_->read(buffer);
  if (status == Status::AwaitWritable) {
    awaitInput(Socket::wait_write);
  } else if (status == Status::AwaitReadable || (status == Status::Done && !expectsRequest())) {
    awaitInput();
  } else if (status == Status::Ended && reader_) {
    refuse(textResponse(400, "the request ended before it was complete"));
  } else if (status != Status::Done) {
    close();
  } else {
    input_.append(buffer.data(), size);
    // Many long bodies that each advance by little would all be unfinished at once, and be shed for it.
    for (std::size_t last = size, reads = 1; last == buffer.size() && reads < kReadsPerTurn; ++reads) {
      last = transport_->read(buffer).bytes;
      input_.append(buffer.data(), last);
    }
    parse();
  }
}

void Connections::Connection::parse() {
  // Some clients end a body with a line break that it does not count.
  if (!reader_) input_.erase(0, input_.find_first_not_of("\r\n"));
  if (!reader_ && !input_.empty()) {
    reader_ = makeRequestReader(limits_.headerBytes, limits_.bodyBytes);
    if (state_ == State::Idle) enter(State::Reading, limits_.sendRequest);
  }
  if (reader_ && !reader_->hasHead()) endOfHead_ = all_->loop_.mono();
  if (auto refusal = reader_ ? reader_->read(input_) : std::nullopt) {
    refuse(std::move(*refusal));
  } else if (reader_ && reader_->done()) {
    handle();
  } else if (reader_ && reader_->takeExpectation() && !writeNow("HTTP/1.1 100 Continue\r\n\r\n")) {
    close();
  } else {
    account();
    awaitInput();
  }
  all_->shedLargest();
}

void Connections::Connection::handle() {
  framing_ = reader_->framing();
  Request request = reader_->take();
  request.source = source_;
  request.underWay = all_->loop_.mono() - endOfHead_;
  reader_.reset();
  account();
  enter(State::Handling, limits_.answer);
  const Respond respond = [weak = weak_from_this(), turn = ++requests_](Response response) {
    const auto self = weak.lock();
    if (self && self->state_ == State::Handling && self->requests_ == turn) self->write(std::move(response));
  };
  // The query stays out of the log: it may hold a secret.
  const std::string route = request.method + " " + request.target.substr(0, request.target.find('?'));
  try {
    all_->handler_(std::move(request), respond);
  } catch (const std::exception& error) {
    log::error("cannot answer " + quote(route) + ": " + error.what());
    respond(textResponse(500, "internal error: the server's log has the cause"));
  }
}

void Connections::Connection::write(Response response) {
  if (all_->draining_ || response.stream) framing_.keepAlive = false;
  std::string head = formatHead(response, framing_, all_->loop_.wall());
  body_ = sendsBody(response, framing_) ? std::move(response.body) : nullptr;
  // One packet for a small response. A large body is shared, and never copied.
  if (body_ && body_->size() <= kReadBytes) head += *std::exchange(body_, nullptr);
  if (response.stream && !framing_.headOnly) follow(std::move(response.stream));
  beginWriting(std::move(head));
  if (body_) all_->shedSlowReaders();
}

void Connections::Connection::follow(std::shared_ptr<StreamingBody> stream) {
  stream_ = std::move(stream);
  stream_->onChange = [weak = weak_from_this()] {
    if (const auto self = weak.lock(); self && self->state_ == State::Streaming) self->writeStream();
  };
  dropInput();
  // The end of the input is how a reader's leaving shows while nothing is written.
  awaitInput();
}

void Connections::Connection::writeStream() {
  if (!stream_->waiting.empty()) {
    beginWriting(formatChunk(std::exchange(stream_->waiting, {}), framing_));
    stream_->flow->open();
  } else if (stream_->cut || all_->draining_) {
    close();
  } else if (stream_->ended) {
    stream_.reset();
    beginWriting(formatChunk({}, framing_));
  } else {
    // The stream's source has a deadline of its own.
    enter(State::Streaming, 24h);
  }
}

void Connections::Connection::beginWriting(std::string bytes) {
  enter(State::Writing, limits_.readResponse);
  output_ = std::move(bytes);
  written_ = 0;
  writeMore();
}

std::string_view Connections::Connection::unwritten() const {
  if (written_ < output_.size()) return std::string_view(output_).substr(written_);
  return body_ ? std::string_view(*body_).substr(written_ - output_.size()) : std::string_view();
}

void Connections::Connection::writeMore() {
  Transport::Progress progress;
  const std::size_t endOfTurn = written_ + kWrittenBytesPerTurn;
  while (progress.status == Status::Done && !unwritten().empty() && written_ < endOfTurn) {
    progress = transport_->write(unwritten().substr(0, kWrittenBytesPerTurn));
    written_ += progress.bytes;
  }
  if (progress.status == Status::AwaitWritable) {
    whenReady(all_->loop_, socket_, Socket::wait_write, [self = shared_from_this()] {
      if (self->state_ == State::Writing) self->writeMore();
    });
    return;
  }
  all_->loop_.post([self = shared_from_this(), whole = progress.status == Status::Done] {
    if (!whole) self->close();
    if (self->state_ != State::Writing) return;
    if (self->unwritten().empty()) {
      self->onWritten();
    } else {
      self->writeMore();
    }
  });
}

void Connections::Connection::onWritten() {
  ErrorCode ignored;
  body_.reset();
  std::string().swap(output_);
  if (stream_) {
    writeStream();
  } else if (framing_.keepAlive && !all_->draining_) {
    enter(State::Idle, limits_.idle);
    parse();
  } else if (refused_ || !input_.empty() || socket_.available(ignored) > 0) {
    dropInput();
    transport_->finish();
    enter(State::Lingering, kLingerTime);
    awaitInput();
  } else {
    transport_->finish();
    close();
  }
}

bool Connections::Connection::writeNow(std::string_view text) {
  return transport_->write(text).bytes == text.size();
}

void Connections::Connection::dropInput() {
  reader_.reset();
  input_.clear();
  account();
}

void Connections::Connection::account() {
  if (input_.empty()) input_.shrink_to_fit();
  const std::size_t held = (input_.empty() ? 0 : input_.capacity()) + (reader_ ? reader_->heldBytes() : 0);
  all_->bufferedBytes_ = all_->bufferedBytes_ - heldBytes_ + held;
  heldBytes_ = held;
}

}  // namespace kh::http
