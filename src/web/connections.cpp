#include "web/connections.h"

#include <algorithm>
#include <array>
#include <exception>
#include <ranges>

#include <boost/asio/write.hpp>

#include "base/log.h"
#include "base/text.h"
#include "web/wire.h"

namespace kh::web {
namespace {

namespace asio = boost::asio;
using Socket = asio::ip::tcp::socket;
using ErrorCode = boost::system::error_code;

/// Closing with input unread resets the connection, and the peer may lose our answer. So we go on reading this long.
constexpr Duration lingerTime = 2s;
constexpr std::size_t readBytes = std::size_t{16} << 10U;
constexpr std::size_t fewBodies = 4;

std::string sourceOf(const Socket& socket) {
  ErrorCode gone;
  const auto address = socket.remote_endpoint(gone).address();
  if (gone) return {};
  if (address.is_v6() && address.to_v6().is_v4_mapped()) {
    return asio::ip::make_address_v4(asio::ip::v4_mapped, address.to_v6()).to_string();
  }
  return address.to_string();
}

Response busy(const std::string& reason) {
  Response response = textResponse(503, reason);
  response.headers["retry-after"] = "1";
  return response;
}

}  // namespace

/// Serves one request at a time. It has no buffer while it is idle.
class Connections::Connection : public Pinned, public std::enable_shared_from_this<Connection> {
 public:
  Connection(std::shared_ptr<Connections> all, Socket socket)
      : all_(std::move(all)), limits_(all_->limits_), socket_(std::move(socket)), source_(sourceOf(socket_)) {}

  void start() {
    ErrorCode ignored;
    socket_.non_blocking(true, ignored);
    socket_.set_option(asio::ip::tcp::no_delay(true), ignored);
    place_ = all_->waiting_.insert(all_->waiting_.end(), shared_from_this());
    enter(State::Reading, limits_.sendRequest);
    awaitInput();
  }

  [[nodiscard]] std::size_t heldBytes() const { return heldBytes_; }

  /// The body that it is writing, if any.
  [[nodiscard]] const std::string* sending() const {
    return state_ == State::Writing ? sending_.lock().get() : nullptr;
  }

  /// Answers without the handler, and closes.
  void refuse(Response response) {
    framing_ = {.headOnly = reader_ && reader_->framing().headOnly};
    refused_ = true;
    dropInput();
    write(std::move(response));
  }

  /// Lets go of the buffered input. After a complete request, that is the ones pipelined behind it.
  void shed() {
    if (state_ == State::Reading) {
      refuse(busy("unfinished requests hold more than the limit of " + formatSize(limits_.bufferedBytes)));
      return;
    }
    refused_ = true;
    framing_.keepAlive = false;
    dropInput();
  }

  /// The descriptor is needed now, so there is no lingering.
  void evict() {
    if (expectsRequest()) {
      const Response notice =
          textResponse(408, "this was the slowest connection when the server reached its limit of " +
                                std::to_string(limits_.connections) + " connections");
      writeNow(formatHead(notice, {}, all_->loop_.wall()) + *notice.body);
    }
    close();
  }

  void closeIfUnused() {
    ErrorCode ignored;
    if (expectsRequest() && !reader_ && socket_.available(ignored) == 0) close();
  }

  void close() {
    if (state_ == State::Closed) return;
    const auto self = shared_from_this();
    list().erase(place_);
    state_ = State::Closed;
    deadline_ = {};
    dropInput();
    ErrorCode ignored;
    socket_.close(ignored);
    all_->reportIfDrained();
  }

 private:
  enum class State : std::uint8_t { Idle, Reading, Handling, Writing, Lingering, Closed };

  [[nodiscard]] bool expectsRequest() const { return state_ == State::Idle || state_ == State::Reading; }
  List& list() { return state_ == State::Handling ? all_->handling_ : all_->waiting_; }

  void enter(State state, Duration limit) {
    List& previous = list();
    state_ = state;
    list().splice(list().end(), previous, place_);
    deadline_ = all_->loop_.after(limit, [this, limit] { shared_from_this()->expire(formatDuration(limit)); });
  }

  void expire(const std::string& limit) {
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

  void awaitInput() {
    if (std::exchange(awaitingInput_, true)) return;
    socket_.async_wait(Socket::wait_read, [self = shared_from_this()](const ErrorCode& /*seenByTheRead*/) {
      self->awaitingInput_ = false;
      if (self->expectsRequest() || self->state_ == State::Lingering) self->read();
    });
  }

  /// One read in each turn of the loop, so that no peer can keep it to itself.
  void read() {
    std::array<char, readBytes> buffer;
    ErrorCode error;
    const std::size_t size = socket_.read_some(asio::buffer(buffer), error);
    if (error == asio::error::would_block || (!error && state_ == State::Lingering)) {
      awaitInput();
    } else if (error == asio::error::eof && reader_) {
      refuse(textResponse(400, "the request ended before it was complete"));
    } else if (error) {
      close();
    } else {
      input_.append(buffer.data(), size);
      parse();
    }
  }

  void parse() {
    // Some clients end a body with a line break that it does not count.
    if (!reader_) input_.erase(0, input_.find_first_not_of("\r\n"));
    if (!reader_ && !input_.empty()) {
      reader_ = makeRequestReader(limits_.headerBytes, limits_.bodyBytes);
      firstByte_ = all_->loop_.mono();
      if (state_ == State::Idle) enter(State::Reading, limits_.sendRequest);
    }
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

  void handle() {
    framing_ = reader_->framing();
    Request request = reader_->take();
    request.source = source_;
    request.underWay = all_->loop_.mono() - firstByte_;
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

  void write(Response response) {
    if (all_->draining_) framing_.keepAlive = false;
    enter(State::Writing, limits_.readResponse);
    head_ = formatHead(response, framing_, all_->loop_.wall());
    auto body = sendsBody(response, framing_) ? std::move(response.body) : nullptr;
    sending_ = body;
    const std::array<asio::const_buffer, 2> parts{asio::buffer(head_),
                                                  body ? asio::buffer(*body) : asio::const_buffer()};
    asio::async_write(socket_, parts, [self = shared_from_this(), body](const ErrorCode& error, std::size_t /*size*/) {
      if (error) self->close();
      if (self->state_ == State::Writing) self->onWritten();
    });
    if (body && body->size() > readBytes) all_->shedSlowReaders();
  }

  void onWritten() {
    ErrorCode ignored;
    if (framing_.keepAlive && !all_->draining_) {
      enter(State::Idle, limits_.idle);
      parse();
    } else if (refused_ || !input_.empty() || socket_.available(ignored) > 0) {
      dropInput();
      socket_.shutdown(Socket::shutdown_send, ignored);
      enter(State::Lingering, lingerTime);
      awaitInput();
    } else {
      close();
    }
  }

  /// For a few bytes, which fit the socket's buffer unless the peer has stopped reading.
  bool writeNow(std::string_view text) {
    ErrorCode ignored;
    return socket_.write_some(asio::buffer(text.data(), text.size()), ignored) == text.size();
  }

  void dropInput() {
    reader_.reset();
    input_.clear();
    account();
  }

  void account() {
    if (input_.empty()) input_.shrink_to_fit();
    const std::size_t held = (input_.empty() ? 0 : input_.capacity()) + (reader_ ? reader_->heldBytes() : 0);
    all_->bufferedBytes_ = all_->bufferedBytes_ - heldBytes_ + held;
    heldBytes_ = held;
  }

  std::shared_ptr<Connections> all_;
  const Limits& limits_;
  Socket socket_;
  std::string source_;
  List::iterator place_;
  Handle deadline_;
  std::string input_;
  /// Set from the first byte of a request to its last.
  std::unique_ptr<RequestReader> reader_;
  MonoTime firstByte_;
  std::string head_;
  std::weak_ptr<const std::string> sending_;
  std::size_t heldBytes_ = 0;
  std::uint64_t requests_ = 0;
  Framing framing_;
  State state_ = State::Reading;
  bool awaitingInput_ = false;
  bool refused_ = false;
};

void Connections::admit(Socket socket) {
  const auto full = [this] { return waiting_.size() + handling_.size() >= limits_.connections; };
  while (full() && !waiting_.empty()) evictSlowest();
  const bool refused = full();
  const auto connection = std::make_shared<Connection>(shared_from_this(), std::move(socket));
  connection->start();
  if (refused) {
    connection->refuse(
        busy("the server is busy at its limit of " + std::to_string(limits_.connections) + " connections"));
  }
}

bool Connections::evictSlowest() {
  if (waiting_.empty()) return false;
  waiting_.front()->evict();
  return true;
}

void Connections::shedLargest() {
  while (bufferedBytes_ > limits_.bufferedBytes) {
    Connection* largest = nullptr;
    for (const List* list : {&waiting_, &handling_}) {
      for (const auto& connection : *list) {
        if (largest == nullptr || connection->heldBytes() > largest->heldBytes()) largest = connection.get();
      }
    }
    if (largest == nullptr) return;
    largest->shed();
  }
}

/// Each reader that stalls keeps the page that it asked for alive, while newer ones are drawn for others.
void Connections::shedSlowReaders() {
  std::vector<const std::string*> bodies;
  std::vector<std::shared_ptr<Connection>> slow;
  std::size_t bytes = 0;
  for (const auto& connection : std::views::reverse(waiting_)) {
    const std::string* body = connection->sending();
    if (body == nullptr || body->size() <= readBytes || std::ranges::count(bodies, body) > 0) continue;
    // However large pages are, a few readers at a time must be able to finish.
    if (bodies.size() >= fewBodies && bytes + body->size() > limits_.bufferedBytes) {
      slow.push_back(connection);
    } else {
      bodies.push_back(body);
      bytes += body->size();
    }
  }
  for (const auto& connection : slow) connection->close();
}

void Connections::drain(std::function<void()> done) {
  draining_ = true;
  onDrained_ = std::move(done);
  for (const auto& connection : List(waiting_)) connection->closeIfUnused();
  reportIfDrained();
}

void Connections::reportIfDrained() {
  if (onDrained_ && waiting_.empty() && handling_.empty())
    drained_ = loop_.after(0s, std::exchange(onDrained_, nullptr));
}

void Connections::closeAll() {
  onDrained_ = nullptr;
  drained_ = {};
  for (const List* list : {&waiting_, &handling_}) {
    while (!list->empty()) list->front()->close();
  }
}

}  // namespace kh::web
