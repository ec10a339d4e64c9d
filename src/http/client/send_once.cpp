#include "http/client/send_once.h"

#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>

#include "base/format/text.h"
#include "http/client/call.h"

namespace kh {
namespace {

namespace asio = boost::asio;

/// Reading stops after this much, interim responses included.
constexpr std::uint32_t kMostAnswerBytes = 32U << 10U;
constexpr std::size_t kKeptBodyBytes = 4U << 10U;
/// How long the headers and the body may take once the status is known.
constexpr Duration kWaitAfterStatus = 1s;

/// Finds the final status in an answer, and as much of its headers and body as can be read.
class AnswerReader : public Immovable {
 public:
  /// A successful answer to CONNECT has no body, whatever its headers say.
  explicit AnswerReader(bool headOnly) : headOnly_(headOnly) {}

  void read(std::string_view data) {
    unread_ += data;
    total_ += data.size();
    while (!ended_ && !unread_.empty() && (parser_ ? parse() : readStatusLine())) {
    }
    if (total_ >= kMostAnswerBytes) ended_ = true;
  }

  /// 0 until the final status line has arrived.
  [[nodiscard]] int status() const { return status_; }
  /// Whether the answer is whole, invalid or too long, so that more input is of no use.
  [[nodiscard]] bool ended() const { return ended_; }

  [[nodiscard]] HttpResponse response() const {
    HttpResponse result{.status = status_};
    if (!parser_) return result;
    for (const auto& field : parser_->get()) {
      result.headers[lowerCase(std::string(field.name_string()))] = std::string(field.value());
    }
    result.body.assign(body_.data(), body_.size() - parser_->get().body().size);
    return result;
  }

 private:
  /// Beast refuses status lines that other clients take, such as `HTTP/1.1 200` with no space after it. So the status
  /// is read here, and Beast gets a plain line. False if the line is incomplete or invalid.
  bool readStatusLine() {
    unread_.erase(0, unread_.find_first_not_of("\r\n"));
    const std::size_t end = unread_.find('\n');
    if (end == std::string::npos) return false;
    const std::string line = unread_.substr(0, end);
    const std::string digits = line.substr(line.find(' ') + 1, 3);
    const auto code = parseInteger(digits).value_or(0);
    ended_ = !line.starts_with("HTTP/") || code < 100;
    if (ended_) return false;
    // No other response follows 101 Switching Protocols.
    if (code >= 200 || code == 101) status_ = static_cast<int>(code);
    unread_.replace(0, end, "HTTP/1.1 " + digits + " \r");

    auto& parser = parser_.emplace();
    parser.skip(headOnly_);
    parser.header_limit(kMostAnswerBytes);
    parser.body_limit(std::numeric_limits<std::uint64_t>::max());
    parser.get().body().data = body_.data();
    parser.get().body().size = body_.size();
    return true;
  }

  /// False if the parser needs more input.
  bool parse() {
    if (!parser_) return false;
    boost::system::error_code error;
    unread_.erase(0, parser_->put(asio::buffer(unread_), error));
    if (error == boost::beast::http::error::need_more) return false;
    if (parser_->is_done() && status_ == 0) {
      parser_.reset();
    } else {
      ended_ = error || parser_->is_done();
    }
    return true;
  }

  bool headOnly_;
  std::string unread_;
  std::size_t total_ = 0;
  std::optional<boost::beast::http::response_parser<boost::beast::http::buffer_body>> parser_;
  std::array<char, kKeptBodyBytes> body_{};
  int status_ = 0;
  bool ended_ = false;
};

/// The header line with a URL's user and password, or nothing if it has none.
std::string basicAuthLine(const std::string& header, const Url& url) {
  return url.user.empty() ? "" : header + ": Basic " + base64Encode(url.user + ":" + url.password) + "\r\n";
}

std::string formatConnect(const Url& server, const Url& proxy) {
  const std::string target = joinHostPort(server.host, server.port);
  return "CONNECT " + target + " HTTP/1.1\r\nHost: " + target + "\r\n" + basicAuthLine("Proxy-Authorization", proxy) +
         "\r\n";
}

Expected<std::string> formatRequest(const Destination& destination, HttpRequest request) {
  const Url& url = destination.url;
  std::string target = url.path + request.target;
  if (!target.starts_with('/')) target.insert(0, "/");
  if (target.find_first_of(" \r\n") != std::string::npos)
    return Error{"the URL holds a character that must be escaped"};

  std::string headers = "Host: " + url.authority + "\r\n" + basicAuthLine("Authorization", url);
  // In a tunnel the server reads the request, and it must not see the proxy's password.
  if (destination.proxy && !url.tls) {
    target.insert(0, "http://" + url.authority);
    headers += basicAuthLine("Proxy-Authorization", *destination.proxy);
  }
  request.headers["connection"] = "close";
  request.headers["content-length"] = std::to_string(request.body.size());
  // Web application firewalls refuse a request that names no user agent.
  request.headers.try_emplace("user-agent", "kuberhealthy");
  for (const auto& [name, value] : request.headers) {
    if ((name + value).find_first_of("\r\n") != std::string::npos) {
      return Error{"the header " + quote(name) + " holds a line break"};
    }
    headers.append(name).append(": ").append(value).append("\r\n");
  }
  return request.method + " " + target + " HTTP/1.1\r\n" + headers + "\r\n" + request.body;
}

/// One request on one connection: look up, connect, ask a proxy for a tunnel, shake hands, write and read.
class SingleExchange : public Immovable, public std::enable_shared_from_this<SingleExchange> {
 public:
  SingleExchange(AsioLoop& loop, Destination destination, std::shared_ptr<HttpCall> call)
      : loop_(loop), destination_(std::move(destination)), call_(std::move(call)), socket_(loop.context()) {}

  void start(const Expected<std::string>& request) {
    if (!request) {
      finish({.failure = request.error()});
      return;
    }
    request_ = *request;
    lookUp_ = inBackground(
        loop_, [destination = destination_] { return destination.prepare(); },
        [self = shared_from_this()](const std::vector<std::string>& addresses) { self->connect(addresses); });
  }

  /// Ends the call with what has arrived, if that includes the server's final status.
  void finishIfAnswered() {
    if (isAnswered()) finish(answer_->response());
  }

  void close() {
    closed_ = true;
    lookUp_ = {};
    waitAfterStatus_ = {};
    Result ignored;
    socket_.close(ignored);
  }

 private:
  using Result = boost::system::error_code;
  using Tcp = asio::ip::tcp;

  /// An Asio handler that keeps the exchange alive, and takes the next step unless the exchange has ended.
  template <typename... Rest>
  std::function<void(const Result&, Rest...)> then(void (SingleExchange::*step)(const Result&, Rest...)) {
    return [self = shared_from_this(), step](const Result& error, Rest... rest) {
      if (!self->closed_) ((*self).*step)(error, rest...);
    };
  }

  void connect(const std::vector<std::string>& addresses) {
    lookUp_ = {};
    std::vector<Tcp::endpoint> endpoints;
    for (const std::string& address : addresses) {
      Result error;
      const auto parsed = asio::ip::make_address(address, error);
      if (!error) endpoints.emplace_back(parsed, destination_.peer().port);
    }
    if (endpoints.empty()) {
      finish({.failure = "cannot resolve the name of " + destination_.describePeer()});
    } else {
      asio::async_connect(socket_, endpoints, then(&SingleExchange::onConnected));
    }
  }

  void onConnected(const Result& error, const Tcp::endpoint& /*chosen*/) {
    if (error) {
      finish({.failure = "cannot connect to " + destination_.describePeer() + ": " + lowerCase(error.message())});
    } else if (!destination_.tls) {
      write(std::move(request_));
    } else if (destination_.proxy) {
      awaitsTunnel_ = true;
      write(formatConnect(destination_.url, *destination_.proxy));
    } else {
      shakeHands();
    }
  }

  void shakeHands() {
    awaitsTunnel_ = false;
    answer_.reset();
    // The stream keeps its own reference to OpenSSL's context.
    asio::ssl::context context(asio::ssl::context::tls_client);
    context.set_verify_mode(destination_.verifiesServer ? asio::ssl::verify_peer : asio::ssl::verify_none);
    destination_.tls->configure(context.native_handle());
    tls_ = std::make_unique<asio::ssl::stream<Tcp::socket&>>(socket_, context);
    tls_->async_handshake(asio::ssl::stream_base::client, then(&SingleExchange::onHandshake));
  }

  void onHandshake(const Result& error) {
    if (error) {
      fail(error, destination_.describePeer() + " closed the connection during the TLS handshake");
    } else {
      write(std::move(request_));
    }
  }

  void write(std::string text) {
    outgoing_ = std::move(text);
    answer_ = std::make_unique<AnswerReader>(awaitsTunnel_);
    if (tls_) {
      asio::async_write(*tls_, asio::buffer(outgoing_), then(&SingleExchange::onWritten));
    } else {
      asio::async_write(socket_, asio::buffer(outgoing_), then(&SingleExchange::onWritten));
    }
  }

  /// A failed write is no verdict: a server may answer, as with 413, and hang up before it has read all.
  void onWritten(const Result& /*error*/, std::size_t /*size*/) { read(); }

  void read() {
    if (tls_) {
      tls_->async_read_some(asio::buffer(incoming_), then(&SingleExchange::onRead));
    } else {
      socket_.async_read_some(asio::buffer(incoming_), then(&SingleExchange::onRead));
    }
  }

  void onRead(const Result& error, std::size_t size) {
    answer_->read({incoming_.data(), size});
    const std::string peer = destination_.describePeer();
    if (!error && !answer_->ended()) {
      if (isAnswered() && !waitAfterStatus_) {
        waitAfterStatus_ = loop_.after(kWaitAfterStatus, [this] { finishIfAnswered(); });
      }
      read();
    } else if (isAnswered()) {
      finish(answer_->response());
    } else if (answer_->status() != 0 && !answer_->response().ok()) {
      finish({.failure = peer + " refused the tunnel with status " + std::to_string(answer_->status())});
    } else if (error) {
      fail(error, "the connection to " + peer + " was closed before the response was complete");
    } else if (answer_->status() == 0) {
      finish({.failure = "the answer from " + peer + " is not valid HTTP"});
    } else {
      shakeHands();
    }
  }

  /// A proxy's answer to CONNECT is not the server's answer.
  [[nodiscard]] bool isAnswered() const { return !awaitsTunnel_ && answer_ && answer_->status() != 0; }

  /// Fails with OpenSSL's reason if the error is one of its own, and otherwise with the given one.
  void fail(const Result& error, const std::string& reason) {
    const std::string tlsReason = tls_ ? destination_.tls->explain(error.value()) : "";
    finish({.failure = tlsReason.empty() ? reason : tlsReason});
  }

  void finish(HttpResponse response) {
    if (closed_) return;
    call_->finish(std::move(response));
    close();
  }

  AsioLoop& loop_;
  Destination destination_;
  std::shared_ptr<HttpCall> call_;
  Tcp::socket socket_;
  std::unique_ptr<asio::ssl::stream<Tcp::socket&>> tls_;
  std::string request_;
  std::string outgoing_;
  std::array<char, 4096> incoming_{};
  std::unique_ptr<AnswerReader> answer_;
  Handle lookUp_;
  Handle waitAfterStatus_;
  bool awaitsTunnel_ = false;
  bool closed_ = false;
};

}  // namespace

Handle sendOnce(AsioLoop& loop, const Destination& destination, HttpRequest request, OnResponse done) {
  const auto call = std::make_shared<HttpCall>();
  const auto exchange = std::make_shared<SingleExchange>(loop, destination, call);
  Handle handle = call->begin(loop, request.timeout,
                              {.abort = ifAlive(exchange, &SingleExchange::close),
                               .beforeTimeout = ifAlive(exchange, &SingleExchange::finishIfAnswered)},
                              {}, std::move(done));
  exchange->start(formatRequest(destination, std::move(request)));
  return handle;
}

}  // namespace kh
