#pragma once

#include "http/server/connections.h"
#include "http/server/http1.h"

namespace kh::http {

/// Serves one request at a time. It has no buffer while it is idle.
class Connections::Connection : public Immovable, public std::enable_shared_from_this<Connection> {
 public:
  using Socket = boost::asio::ip::tcp::socket;
  /// The size of one read. A response body up to this size is also sent in one write with its head.
  static constexpr std::size_t kReadBytes = std::size_t{16} << 10U;

  Connection(std::shared_ptr<Connections> all, Socket socket);

  void start();
  [[nodiscard]] std::size_t heldBytes() const { return heldBytes_; }

  /// The response body that is being written, or null.
  [[nodiscard]] const std::string* sending() const;
  /// Answers without the handler, and closes.
  void refuse(Response response);
  /// Lets go of the buffered input. After a complete request, that is the ones pipelined behind it.
  void shed();
  /// Closes at once, without lingering, as a new connection needs the descriptor.
  void evict();
  void closeIfUnused();
  void close();

 private:
  enum class State : std::uint8_t { Idle, Reading, Handling, Writing, Streaming, Lingering, Closed };

  [[nodiscard]] bool expectsRequest() const { return state_ == State::Idle || state_ == State::Reading; }
  List& list() { return state_ == State::Handling || state_ == State::Streaming ? all_->handling_ : all_->waiting_; }

  void enter(State state, Duration limit);
  void expire(const std::string& limit);
  /// A TLS handshake may have to write before it can read on.
  void awaitInput(Socket::wait_type readiness = Socket::wait_read);
  /// Reads only a few times in each turn of the loop, so that no peer can hold up the others.
  void read();
  void parse();
  void handle();
  void write(Response response);
  void follow(std::shared_ptr<StreamingBody> stream);
  void writeStream();
  void beginWriting(std::string bytes);
  [[nodiscard]] std::string_view unwritten() const;
  /// What follows a write runs in a later turn, so that pipelined requests neither nest nor keep the loop.
  void writeMore();
  void onWritten();
  /// Writes a few bytes, which fit the socket's buffer unless the peer has stopped reading.
  bool writeNow(std::string_view text);
  void dropInput();
  void account();

  std::shared_ptr<Connections> all_;
  const Limits& limits_;
  Socket socket_;
  std::string source_;
  std::unique_ptr<Transport> transport_;
  List::iterator place_;
  Handle deadline_;
  std::string input_;
  /// Set from the first byte of a request to its last.
  std::unique_ptr<RequestReader> reader_;
  MonoTime endOfHead_;
  /// What is being written is `output_`, and then any `body_`.
  std::string output_;
  std::shared_ptr<const std::string> body_;
  std::size_t written_ = 0;
  std::shared_ptr<StreamingBody> stream_;
  std::size_t heldBytes_ = 0;
  std::uint64_t requests_ = 0;
  Framing framing_;
  State state_ = State::Reading;
  bool awaitingInput_ = false;
  bool refused_ = false;
};

}  // namespace kh::http
