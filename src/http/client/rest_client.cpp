#include "http/client/rest_client.h"

#include <optional>

#include "base/format/text.h"
#include "http/client/call.h"
#include "http/client/connection_pool.h"
#include "http/client/send_once.h"

namespace kh {
namespace {

namespace rest = ::web::http;

constexpr std::size_t kBodyLimitMiB = 16;
constexpr std::size_t kBodyLimitBytes = kBodyLimitMiB << 20U;
constexpr std::size_t kHeadLimitBytes = std::size_t{1} << 20U;

/// Hands the body to a function, as the library's own buffer grows without bound. The sink cannot be read.
class BodySink final : public Concurrency::streams::details::streambuf_state_manager<std::uint8_t> {
 public:
  using Write = std::function<pplx::task<std::size_t>(std::string_view)>;
  explicit BodySink(Write write) : streambuf_state_manager(std::ios_base::out), write_(std::move(write)) {}

 private:
  using Mode = std::ios_base::openmode;

  pplx::task<std::size_t> _putn(const std::uint8_t* data, std::size_t size) override {
    return write_({reinterpret_cast<const char*>(data), size});
  }

  static pplx::task<int_type> nothing() { return pplx::task_from_result(traits::eof()); }
  bool can_seek() const override { return false; }
  bool has_size() const override { return false; }
  std::size_t buffer_size(Mode /*mode*/) const override { return 0; }
  void set_buffer_size(std::size_t /*size*/, Mode /*mode*/) override {}
  std::size_t in_avail() const override { return 0; }
  pos_type getpos(Mode /*mode*/) const override { return traits::eof(); }
  pos_type seekpos(pos_type /*position*/, Mode /*mode*/) override { return traits::eof(); }
  pos_type seekoff(off_type /*offset*/, std::ios_base::seekdir /*way*/, Mode /*mode*/) override {
    return traits::eof();
  }
  bool acquire(std::uint8_t*& /*data*/, std::size_t& /*size*/) override { return false; }
  void release(std::uint8_t* /*data*/, std::size_t /*size*/) override {}
  pplx::task<int_type> _putc(std::uint8_t /*byte*/) override { return nothing(); }
  pplx::task<int_type> _bumpc() override { return nothing(); }
  int_type _sbumpc() override { return traits::eof(); }
  pplx::task<int_type> _getc() override { return nothing(); }
  int_type _sgetc() override { return traits::eof(); }
  pplx::task<int_type> _nextc() override { return nothing(); }
  pplx::task<int_type> _ungetc() override { return nothing(); }
  pplx::task<std::size_t> _getn(std::uint8_t* /*data*/, std::size_t /*size*/) override { return {}; }
  std::size_t _scopy(std::uint8_t* /*data*/, std::size_t /*size*/) override { return 0; }
  pplx::task<bool> _sync() override { return pplx::task_from_result(true); }
  std::uint8_t* _alloc(std::size_t /*size*/) override { return nullptr; }
  void _commit(std::size_t /*size*/) override {}

  Write write_;
};

/// Drives one request through cpprestsdk. This code runs on the loop's thread, so it must never wait for a task.
class Transfer : public Immovable, public std::enable_shared_from_this<Transfer> {
 public:
  Transfer(AsioLoop& loop, std::shared_ptr<ConnectionPool> pool, std::shared_ptr<HttpCall> call, HttpRequest request,
           bool wantsStream)
      : loop_(loop),
        pool_(std::move(pool)),
        call_(std::move(call)),
        request_(std::move(request)),
        wantsStream_(wantsStream) {}

  /// The connection returns to the pool here, as cpprestsdk uses it until the transfer is destroyed.
  ~Transfer() override {
    sizeWatch_ = {};
    if (connection_ && complete_) pool_->giveBack(std::move(*connection_));
  }

  void start() {
    if (std::optional<PooledConnection> idle = pool_->takeIdle()) {
      guarded([&] { send(std::move(*idle)); });
    } else if (const std::optional<std::string> address = pool_->readyAddress()) {
      tryAddresses({*address});
    } else {
      resolving_ = pool_->resolve(loop_, [self = shared_from_this()](const auto& found) { self->tryAddresses(found); });
    }
  }

  void resume() {
    if (const auto paused = std::exchange(paused_, std::nullopt)) paused->written.set(paused->size);
  }

  void abort() {
    ended_ = true;
    resolving_ = {};
    cancellation_.cancel();
    resume();
  }

 private:
  struct Pause {
    pplx::task_completion_event<std::size_t> written;
    std::size_t size = 0;
  };

  void tryAddresses(std::vector<std::string> addresses) {
    resolving_ = {};
    if (addresses.empty()) {
      fail("cannot resolve the name of " + pool_->destination().describePeer());
      return;
    }
    untried_.assign(addresses.begin() + 1, addresses.end());
    guarded([&] { send(pool_->connect(addresses.front())); });
  }

  void send(PooledConnection connection) {
    sizeWatch_ = {};
    PooledConnection& own = connection_.emplace(std::move(connection));
    own.socket->allow(kHeadLimitBytes);
    // Checking the size costs two system calls. With TLS a step reads a quarter as much, so fewer checks are enough.
    const unsigned noticesApart = pool_->destination().url.tls ? 4 : 1;
    sizeWatch_ = loop_.onSteps([this, socket = own.socket, noticesApart, notices = 0U]() mutable {
      if (++notices % noticesApart == 0 && socket->hasExceeded()) failAsTooLarge();
    });
    own.client.request(message(), cancellation_.get_token())
        .then([self = shared_from_this()](const pplx::task<rest::http_response>& head) {
          self->guarded([&] { self->onHead(head.get()); });
        });
  }

  void allowPieceOfBody() {
    if (connection_) connection_->socket->allow(kBodyLimitBytes);
  }

  void failAsTooLarge() {
    const auto keep = shared_from_this();
    const bool inHead = response_.status == 0 && response_.body.empty();
    const std::size_t limit = inHead ? kHeadLimitBytes >> 20U : kBodyLimitMiB;
    fail(std::string(inHead ? "the response's head" : "the response") + " is larger than the limit of " +
             std::to_string(limit) + " MiB",
         true);
  }

  rest::http_request message() {
    const Url& url = pool_->destination().url;
    const std::string target = url.path + request_.target;
    const std::size_t mark = target.find('?');
    ::web::uri_builder resource;
    resource.set_path(target.substr(0, mark));
    if (mark != std::string::npos) resource.set_query(target.substr(mark + 1));

    rest::http_request result(request_.method);
    result.set_request_uri(resource.to_uri());
    result.headers()["Host"] = url.authority;
    if (!url.user.empty()) result.headers()["Authorization"] = "Basic " + base64Encode(url.user + ":" + url.password);
    for (const auto& [name, value] : request_.headers) {
      if ((name + value).find_first_of("\r\n") != std::string::npos) {
        throw std::invalid_argument("the header " + quote(name) + " holds a line break");
      }
      result.headers()[name] = value;
    }
    // The body is set as bytes, because the overload for strings reads them through a pointer of the wrong type.
    if (!request_.body.empty()) result.set_body(std::vector<std::uint8_t>(request_.body.begin(), request_.body.end()));
    const auto sink = std::make_shared<BodySink>([self = shared_from_this()](auto data) { return self->onData(data); });
    result.set_response_stream(Concurrency::streams::streambuf<std::uint8_t>(sink).create_ostream());
    return result;
  }

  void onHead(const rest::http_response& head) {
    head.content_ready().then([self = shared_from_this()](const pplx::task<rest::http_response>& whole) {
      self->guarded([&] {
        whole.get();
        self->complete_ = !self->ended_;
        self->finish(std::move(self->response_));
      });
    });
    allowPieceOfBody();
    response_.status = head.status_code();
    for (const auto& [name, value] : head.headers()) response_.headers[lowerCase(name)] = value;
    streaming_ = wantsStream_ && response_.ok();
    if (!streaming_) return;
    call_->open();
    // Some of the body may have arrived before this callback. If that fills the backlog, the next piece pauses.
    static_cast<void>(call_->deliver(std::exchange(response_.body, {})));
  }

  /// This function must not throw: the library would then wait for a task, on its only thread.
  pplx::task<std::size_t> onData(std::string_view data) {
    allowPieceOfBody();
    if (data.size() > kBodyLimitBytes - response_.body.size()) failAsTooLarge();
    if (ended_) return pplx::task_from_result(data.size());
    if (!streaming_) {
      response_.body += data;
    } else if (!call_->deliver(data)) {
      return pplx::create_task(paused_.emplace(Pause{.size = data.size()}).written);
    }
    return pplx::task_from_result(data.size());
  }

  /// Every task's result is read in here: an exception that nobody observes ends the process.
  void guarded(const std::function<void()>& step) {
    try {
      step();
    } catch (const rest::http_exception& error) {
      if (!retryOnNewConnection(error)) fail(pool_->explain(error));
    } catch (const ::web::uri_exception&) {
      fail("the URL holds a character that must be escaped");
    } catch (const std::exception& error) {
      fail(error.what());
    }
  }

  bool retryOnNewConnection(const rest::http_exception& error) {
    if (ended_) return false;
    const std::string_view step = error.what();
    if (step.starts_with("Failed to connect") && !untried_.empty()) {
      tryAddresses(untried_);
      return true;
    }
    // A pooled connection that the server has closed fails while we write. The server has then not had the request.
    if (!step.starts_with("Failed to write request") || std::exchange(retried_, true)) return false;
    pool_->dropConnections();
    start();
    return true;
  }

  void finish(HttpResponse response) {
    if (!std::exchange(ended_, true)) call_->finish(std::move(response));
  }

  void fail(std::string reason, bool tooLarge = false) {
    finish({.failure = std::move(reason), .tooLarge = tooLarge});
    response_ = {};
    abort();
  }

  AsioLoop& loop_;
  std::shared_ptr<ConnectionPool> pool_;
  Handle resolving_;
  std::vector<std::string> untried_;
  std::optional<PooledConnection> connection_;
  Handle sizeWatch_;
  std::shared_ptr<HttpCall> call_;
  HttpRequest request_;
  HttpResponse response_;
  pplx::cancellation_token_source cancellation_;
  std::optional<Pause> paused_;
  bool wantsStream_;
  bool streaming_ = false;
  bool retried_ = false;
  bool complete_ = false;
  bool ended_ = false;
};

Expected<std::shared_ptr<ConnectionPool>> openPool(const Endpoint& endpoint) {
  const Expected<Destination> destination = Destination::parse(endpoint);
  if (!destination) return Error{destination.error()};
  return std::make_shared<ConnectionPool>(*destination);
}

/// Requests under way go on after their client is destroyed.
class RestClient final : public HttpClient {
 public:
  RestClient(AsioLoop& loop, const Endpoint& endpoint)
      : loop_(loop), pool_(openPool(endpoint)), sendsOnce_(endpoint.oneRequestPerConnection) {}

  Handle send(HttpRequest request, OnResponse done) override {
    return begin(std::move(request), std::nullopt, std::move(done));
  }

  Handle stream(HttpRequest request, BodyStream body, OnResponse done) override {
    return begin(std::move(request), std::move(body), std::move(done));
  }

  void dropIdleConnections() override {
    if (pool_) (*pool_)->dropConnections();
  }

 private:
  Handle begin(HttpRequest request, std::optional<BodyStream> body, OnResponse done) {
    if (!pool_) {
      return loop_.after(0s, [done = std::move(done), reason = pool_.error()] { done({.failure = reason}); });
    }
    if (sendsOnce_) return sendOnce(loop_, (*pool_)->destination(), std::move(request), std::move(done));
    const Duration timeout = request.timeout;
    const auto call = std::make_shared<HttpCall>();
    const auto transfer = std::make_shared<Transfer>(loop_, *pool_, call, std::move(request), body.has_value());
    Handle handle = call->begin(
        loop_, timeout, {.abort = ifAlive(transfer, &Transfer::abort), .resume = ifAlive(transfer, &Transfer::resume)},
        std::move(body).value_or(BodyStream{}), std::move(done));
    transfer->start();
    return handle;
  }

  AsioLoop& loop_;
  Expected<std::shared_ptr<ConnectionPool>> pool_;
  bool sendsOnce_;
};

}  // namespace

std::unique_ptr<HttpClient> makeRestClient(AsioLoop& loop, const Endpoint& endpoint) {
  return std::make_unique<RestClient>(loop, endpoint);
}

}  // namespace kh
