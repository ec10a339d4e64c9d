#include "base/rest_client.h"

// Boost 1.74's Asio uses std::exchange without including this.
#include <utility>

#define _TURN_OFF_PLATFORM_STRING  // NOLINT(bugprone-reserved-identifier): cpprestsdk's switch for its U() macro
#include <cpprest/http_client.h>
#include <netinet/tcp.h>
#include <pplx/threadpool.h>

#include <optional>
#include <system_error>

#include "base/http_call.h"
#include "base/text.h"
#include "base/tls.h"
#include "base/url.h"

/// Replaces the library's, which outside Windows frees nothing and so leaks a proxy's password at each use.
void web::details::zero_memory_deleter::operator()(std::string* data) const {
  std::default_delete<std::string>()(data);
}

namespace kh {
namespace {

namespace asio = boost::asio;
namespace rest = ::web::http;
using Socket = asio::ip::tcp::socket;

constexpr std::size_t bodyLimitMiB = 16;
constexpr std::size_t bodyLimitBytes = bodyLimitMiB << 20U;

/// Finds a dead peer in 30 s. A new socket is opened here, ahead of its connect, which needs the peer's family. So one
/// to a host name gets its options only when it is reused. The library sets TCP_NODELAY itself.
void keepAlive(Socket& socket, const std::string& host) {
  boost::system::error_code error;
  if (!socket.is_open()) {
    const auto address = asio::ip::make_address(host, error);
    if (!error) socket.open(asio::ip::tcp::endpoint(address, 0).protocol(), error);
    if (error) return;
  }
  Socket::keep_alive done;
  socket.get_option(done, error);
  if (done.value()) return;
  socket.set_option(Socket::keep_alive(true), error);
  for (const auto& [option, value] : {std::pair{TCP_KEEPIDLE, 15}, {TCP_KEEPINTVL, 5}, {TCP_KEEPCNT, 3}}) {
    setsockopt(socket.native_handle(), IPPROTO_TCP, option, &value, sizeof value);
  }
}

/// The library resolves a host as it is given, so an IPv6 address has brackets only if it goes to a proxy.
::web::uri origin(const Url& url, bool viaProxy) {
  const std::string host = viaProxy && url.authority.starts_with('[') ? "[" + url.host + "]" : url.host;
  return ::web::uri_builder().set_scheme(url.tls ? "https" : "http").set_host(host).set_port(url.port).to_uri();
}

/// An endpoint and its pool of connections.
struct Route {
  Url url;
  std::optional<Url> proxy;
  std::shared_ptr<ClientTls> tls;
  bool verify = true;
  std::optional<rest::client::http_client> pool;
};

Expected<std::shared_ptr<Route>> makeRoute(const Endpoint& endpoint) {
  auto route = std::make_shared<Route>();
  const auto url = parseUrl(endpoint.url);
  if (!url) return Error{"the server's URL is unusable: " + url.error()};
  route->url = *url;
  route->verify = !endpoint.skipTlsVerification;
  if (!endpoint.proxyUrl.empty()) {
    if (!lowerCase(endpoint.proxyUrl).starts_with("http://")) return Error{"only an http:// proxy is supported"};
    const auto proxy = parseUrl(endpoint.proxyUrl);
    if (!proxy) return Error{"the proxy's URL is unusable: " + proxy.error()};
    route->proxy = *proxy;
  }
  if (url->tls) {
    const auto tls = ClientTls::load(endpoint, url->host);
    if (!tls) return Error{tls.error()};
    route->tls = *tls;
  }
  return route;
}

rest::client::http_client_config configure(const Route& route) {
  rest::client::http_client_config config;
  config.set_max_redirects(0);
  // Deadlines are the loop's. This idle time only ends a CONNECT that a proxy leaves hanging: it cannot be cancelled.
  config.set_timeout(route.proxy ? std::chrono::seconds(10min) : std::chrono::seconds(std::chrono::years(1)));
  if (route.proxy) {
    ::web::web_proxy proxy(origin(*route.proxy, false));
    if (!route.proxy->user.empty()) proxy.set_credentials({route.proxy->user, route.proxy->password});
    config.set_proxy(proxy);
  }
  if (!route.tls) {
    config.set_nativehandle_options([host = route.proxy.value_or(route.url).host](void* socket) {
      keepAlive(*static_cast<Socket*>(socket), host);
    });
    return config;
  }
  config.set_validate_certificates(route.verify);
  config.set_tlsext_sni_enabled(false);
  config.set_ssl_context_callback(
      [tls = route.tls](asio::ssl::context& context) { tls->configure(context.native_handle()); });
  // For a tunnel the library passes now a socket and now a stream, with no way to tell which.
  if (route.proxy) return config;
  config.set_nativehandle_options([host = route.url.host](void* stream) {
    keepAlive(static_cast<asio::ssl::stream<Socket&>*>(stream)->next_layer(), host);
  });
  return config;
}

/// The library names the step that failed, and gives a code that may be the system's, Asio's or OpenSSL's.
std::string explain(const rest::http_exception& error, const Route& route) {
  const std::string step = error.what();
  const int code = error.error_code().value();
  const std::string peer = route.proxy ? "the proxy " + route.proxy->authority : route.url.authority;
  if (std::string reason = route.tls ? route.tls->explain(code) : ""; !reason.empty()) return reason;
  if (step.find("resolve address") != std::string::npos || step.starts_with("Error resolving")) {
    return "cannot resolve the name of " + peer;
  }
  if (step.starts_with("Failed to connect")) {
    // The library turns the first of these into the second.
    return "cannot connect to " + peer + ": " +
           (code == EHOSTUNREACH ? "connection refused, or no route to the host"
                                 : std::system_category().message(code));
  }
  if (step.starts_with("Invalid")) return "the answer from " + peer + " is not valid HTTP";
  if (step.starts_with("Expected a 200"))
    return peer + " refused the tunnel with status" + step.substr(step.rfind(' '));
  if (code == ETIMEDOUT) return "the connection to " + peer + " went silent";
  if (step.starts_with("Error in SSL")) return peer + " closed the connection during the TLS handshake";
  return "the connection to " + peer + " was closed before the response was complete";
}

/// Hands the body to a function, as the library's own buffer grows without bound. It can only be written to.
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

/// The library's half of a request. It runs on the loop's thread, so it must never wait for a task.
class Transfer : public Pinned, public std::enable_shared_from_this<Transfer> {
 public:
  Transfer(std::shared_ptr<Route> route, std::shared_ptr<HttpCall> call, HttpRequest request, bool wantsStream)
      : route_(std::move(route)), call_(std::move(call)), request_(std::move(request)), wantsStream_(wantsStream) {}

  void start() {
    guarded([this] {
      if (!route_->pool) route_->pool.emplace(origin(route_->url, route_->proxy.has_value()), configure(*route_));
      route_->pool->request(message(), cancellation_.get_token())
          .then([self = shared_from_this()](const pplx::task<rest::http_response>& head) {
            self->guarded([&] { self->onHead(head.get()); });
          });
    });
  }

  void resume() {
    if (const auto paused = std::exchange(paused_, std::nullopt)) paused->written.set(paused->size);
  }

  void abort() {
    ended_ = true;
    cancellation_.cancel();
    resume();
  }

 private:
  struct Pause {
    pplx::task_completion_event<std::size_t> written;
    std::size_t size = 0;
  };

  rest::http_request message() {
    const Url& url = route_->url;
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
    // As bytes, because the overload for strings reads them through a pointer of the wrong type.
    if (!request_.body.empty()) result.set_body(std::vector<std::uint8_t>(request_.body.begin(), request_.body.end()));
    const auto sink = std::make_shared<BodySink>([self = shared_from_this()](auto data) { return self->onData(data); });
    result.set_response_stream(Concurrency::streams::streambuf<std::uint8_t>(sink).create_ostream());
    return result;
  }

  void onHead(const rest::http_response& head) {
    head.content_ready().then([self = shared_from_this()](const pplx::task<rest::http_response>& whole) {
      self->guarded([&] {
        whole.get();
        self->finish(std::move(self->response_));
      });
    });
    response_.status = head.status_code();
    for (const auto& [name, value] : head.headers()) response_.headers[lowerCase(name)] = value;
    streaming_ = wantsStream_ && response_.ok();
    if (!streaming_) return;
    call_->open();
    // Whatever overtook the head. If it fills the backlog, the next piece pauses.
    static_cast<void>(call_->deliver(std::exchange(response_.body, {})));
  }

  /// Must not throw: the library would then wait for a task, on its only thread.
  pplx::task<std::size_t> onData(std::string_view data) {
    if (data.size() > bodyLimitBytes - response_.body.size()) {
      fail("the response is larger than the limit of " + std::to_string(bodyLimitMiB) + " MiB");
    }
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
      if (!retryOnNewConnection(error)) fail(explain(error, *route_));
    } catch (const ::web::uri_exception&) {
      fail("the URL holds a character that must be escaped");
    } catch (const std::exception& error) {
      fail(error.what());
    }
  }

  /// A pooled connection that the server has closed fails while we write. The server has then not had the request.
  bool retryOnNewConnection(const rest::http_exception& error) {
    if (ended_ || !std::string_view(error.what()).starts_with("Failed to write request")) return false;
    if (std::exchange(retried_, true)) return false;
    route_->pool.reset();
    start();
    return true;
  }

  void finish(HttpResponse response) {
    if (!std::exchange(ended_, true)) call_->finish(std::move(response));
  }

  void fail(std::string reason) {
    finish({.failure = std::move(reason)});
    response_ = {};
    abort();
  }

  std::shared_ptr<Route> route_;
  std::shared_ptr<HttpCall> call_;
  HttpRequest request_;
  HttpResponse response_;
  pplx::cancellation_token_source cancellation_;
  std::optional<Pause> paused_;
  bool wantsStream_;
  bool streaming_ = false;
  bool retried_ = false;
  bool ended_ = false;
};

/// Requests under way outlive it.
class RestClient final : public HttpClient {
 public:
  RestClient(Loop& loop, const Endpoint& endpoint) : loop_(loop), route_(makeRoute(endpoint)) {}

  Handle send(HttpRequest request, OnResponse done) override {
    return begin(std::move(request), std::nullopt, std::move(done));
  }

  Handle stream(HttpRequest request, BodyStream body, OnResponse done) override {
    return begin(std::move(request), std::move(body), std::move(done));
  }

  void dropIdleConnections() override {
    if (route_) (*route_)->pool.reset();
  }

 private:
  Handle begin(HttpRequest request, std::optional<BodyStream> body, OnResponse done) {
    if (!route_) {
      return loop_.after(0s, [done = std::move(done), reason = route_.error()] { done({.failure = reason}); });
    }
    const Duration timeout = request.timeout;
    const auto call = std::make_shared<HttpCall>();
    const auto transfer = std::make_shared<Transfer>(*route_, call, std::move(request), body.has_value());
    const auto ifAlive = [weak = std::weak_ptr(transfer)](void (Transfer::*action)()) {
      return [weak, action] {
        if (const auto alive = weak.lock()) ((*alive).*action)();
      };
    };
    Handle handle =
        call->begin(loop_, timeout, {.abort = ifAlive(&Transfer::abort), .resume = ifAlive(&Transfer::resume)},
                    std::move(body).value_or(BodyStream{}), std::move(done));
    transfer->start();
    return handle;
  }

  Loop& loop_;
  Expected<std::shared_ptr<Route>> route_;
};

}  // namespace

asio::io_context& restContext() {
  static asio::io_context& context = []() -> asio::io_context& {
    // In this order, the library's connections are closed at exit before OpenSSL is torn down.
    OPENSSL_init_ssl(0, nullptr);
    crossplat::threadpool::initialize_with_threads(0);
    return crossplat::threadpool::shared_instance().service();
  }();
  return context;
}

std::unique_ptr<HttpClient> makeRestClient(Loop& loop, const Endpoint& endpoint) {
  return std::make_unique<RestClient>(loop, endpoint);
}

}  // namespace kh
