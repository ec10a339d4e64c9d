#include "http/client/rest_client.h"

// Boost 1.74's Asio uses std::exchange without including this.
#include <utility>

#define _TURN_OFF_PLATFORM_STRING  // NOLINT(bugprone-reserved-identifier): cpprestsdk's switch for its U() macro
#include <cpprest/http_client.h>
#include <boost/asio/ip/tcp.hpp>

#include <optional>
#include <system_error>

#include "base/async/signal.h"
#include "base/format/text.h"
#include "http/client/call.h"
#include "http/client/name_lookup.h"
#include "http/client/tls.h"
#include "http/client/watched_socket.h"
#include "http/url.h"

namespace kh {
namespace {

namespace asio = boost::asio;
namespace rest = ::web::http;
using Socket = asio::ip::tcp::socket;

constexpr std::size_t bodyLimitMiB = 16;
constexpr std::size_t bodyLimitBytes = bodyLimitMiB << 20U;

constexpr std::size_t headLimitBytes = std::size_t{1} << 20U;

::web::uri origin(const Url& url, const std::string& host) {
  return ::web::uri_builder().set_scheme(url.tls ? "https" : "http").set_host(host).set_port(url.port).to_uri();
}

/// One connection. With a client of its own, and an address that we chose, we know which socket a request is on.
struct Connection {
  std::shared_ptr<WatchedSocket> socket;
  rest::client::http_client client;
};

/// What may block before a connection can be made. Those who wait for it own it.
struct Preparation {
  Handle work;
  Signal<const std::vector<std::string>&> addresses;
};

/// An endpoint and its pool of connections.
struct Route {
  Url url;
  std::optional<Url> proxy;
  std::shared_ptr<ClientTls> tls;
  bool verify = true;
  bool prepared = false;
  std::weak_ptr<Preparation> preparation;
  /// The one that was used last is at the back.
  std::vector<Connection> idle;
  /// Connections from before it last changed are not used again.
  std::uint64_t generation = 0;

  [[nodiscard]] const Url& peer() const { return proxy ? *proxy : url; }
  [[nodiscard]] std::string describePeer() const { return (proxy ? "the proxy " : "") + peer().authority; }
  void dropConnections() {
    idle.clear();
    ++generation;
  }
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

Connection connect(const Route& route, const std::string& address) {
  rest::client::http_client_config config;
  config.set_max_redirects(0);
  // Deadlines are the loop's. This idle time only ends a CONNECT that a proxy leaves hanging: it cannot be cancelled.
  config.set_timeout(route.proxy ? std::chrono::seconds(10min) : std::chrono::seconds(std::chrono::years(1)));
  if (route.proxy) {
    ::web::web_proxy proxy(origin(*route.proxy, address));
    if (!route.proxy->user.empty()) proxy.set_credentials({route.proxy->user, route.proxy->password});
    config.set_proxy(proxy);
  }
  if (route.tls) {
    config.set_validate_certificates(route.verify);
    config.set_tlsext_sni_enabled(false);
    config.set_ssl_context_callback(
        [tls = route.tls](asio::ssl::context& context) { tls->configure(context.native_handle()); });
  }
  const auto watched = std::make_shared<WatchedSocket>();
  // It is called for each request. A new tunnel's handle is a socket, and that of one in use is a stream.
  config.set_nativehandle_options(
      [watched, isStream = route.tls && !route.proxy,
       protocol = address.find(':') == std::string::npos ? asio::ip::tcp::v4() : asio::ip::tcp::v6()](void* handle) {
        if (watched->isOpen()) return;
        Socket& socket =
            isStream ? static_cast<asio::ssl::stream<Socket&>*>(handle)->next_layer() : *static_cast<Socket*>(handle);
        boost::system::error_code leftToConnect;
        socket.open(protocol, leftToConnect);
        watched->attach(socket.native_handle());
      });
  // The library resolves a host as it is given, so an IPv6 address has brackets only if it goes to a proxy.
  return {.socket = watched,
          .client = {origin(route.url, route.proxy ? joinHostPort(route.url.host, std::nullopt) : address), config}};
}

/// Not by the library, whose one thread for names would let a hung look-up for one server hold up every other.
std::shared_ptr<Preparation> prepare(AsioLoop& loop, const std::shared_ptr<Route>& route) {
  if (auto underWay = route->preparation.lock()) return underWay;
  auto preparation = std::make_shared<Preparation>();
  route->preparation = preparation;
  const auto work = [tls = route->tls, host = route->peer().host] {
    if (tls) tls->loadSystemAuthorities();
    return lookUpName(host);
  };
  preparation->work = inBackground(loop, work, [route](const std::vector<std::string>& addresses) {
    route->prepared = true;
    std::exchange(route->preparation, {}).lock()->addresses.emit(addresses);
  });
  return preparation;
}

/// The library names the step that failed, and gives a code that may be the system's, Asio's or OpenSSL's.
std::string explain(const rest::http_exception& error, const Route& route) {
  const std::string step = error.what();
  const int code = error.error_code().value();
  const std::string peer = route.describePeer();
  if (std::string reason = route.tls ? route.tls->explain(code) : ""; !reason.empty()) return reason;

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
class Transfer : public Immovable, public std::enable_shared_from_this<Transfer> {
 public:
  Transfer(AsioLoop& loop, std::shared_ptr<Route> route, std::shared_ptr<HttpCall> call, HttpRequest request,
           bool wantsStream)
      : loop_(loop),
        route_(std::move(route)),
        call_(std::move(call)),
        request_(std::move(request)),
        wantsStream_(wantsStream) {}

  /// Only now has the library let go of the connection.
  ~Transfer() override {
    sizeWatch_ = {};
    if (connection_ && complete_ && generation_ == route_->generation) route_->idle.push_back(std::move(*connection_));
  }

  void start() {
    std::vector<Connection>& idle = route_->idle;
    while (!idle.empty() && !idle.back().socket->isOpen()) idle.pop_back();
    if (!idle.empty()) {
      Connection connection = std::move(idle.back());
      idle.pop_back();
      guarded([&] { send(std::move(connection)); });
    } else if ((route_->prepared || !route_->tls) && isIpAddress(route_->peer().host)) {
      tryAddresses({route_->peer().host});
    } else {
      preparation_ = prepare(loop_, route_);
      waiting_ = preparation_->addresses.listen(
          [self = shared_from_this()](const auto& addresses) { self->tryAddresses(addresses); });
    }
  }

  void resume() {
    if (const auto paused = std::exchange(paused_, std::nullopt)) paused->written.set(paused->size);
  }

  void abort() {
    ended_ = true;
    waiting_ = {};
    preparation_.reset();
    cancellation_.cancel();
    resume();
  }

 private:
  struct Pause {
    pplx::task_completion_event<std::size_t> written;
    std::size_t size = 0;
  };

  void tryAddresses(std::vector<std::string> addresses) {
    waiting_ = {};
    preparation_.reset();
    if (addresses.empty()) {
      fail("cannot resolve the name of " + route_->describePeer());
      return;
    }
    untried_.assign(addresses.begin() + 1, addresses.end());
    guarded([&] { send(connect(*route_, addresses.front())); });
  }

  void send(Connection connection) {
    sizeWatch_ = {};
    generation_ = route_->generation;
    Connection& own = connection_.emplace(std::move(connection));
    own.socket->allow(headLimitBytes);
    sizeWatch_ = loop_.onSteps([this, socket = own.socket] {
      if (socket->hasExceeded()) failAsTooLarge();
    });
    own.client.request(message(), cancellation_.get_token())
        .then([self = shared_from_this()](const pplx::task<rest::http_response>& head) {
          self->guarded([&] { self->onHead(head.get()); });
        });
  }

  void allowPieceOfBody() {
    if (connection_) connection_->socket->allow(bodyLimitBytes);
  }

  void failAsTooLarge() {
    const auto keep = shared_from_this();
    const bool inHead = response_.status == 0 && response_.body.empty();
    const std::size_t limit = inHead ? headLimitBytes >> 20U : bodyLimitMiB;
    fail(std::string(inHead ? "the response's head" : "the response") + " is larger than the limit of " +
             std::to_string(limit) + " MiB",
         true);
  }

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
    // Whatever overtook the head. If it fills the backlog, the next piece pauses.
    static_cast<void>(call_->deliver(std::exchange(response_.body, {})));
  }

  /// Must not throw: the library would then wait for a task, on its only thread.
  pplx::task<std::size_t> onData(std::string_view data) {
    allowPieceOfBody();
    if (data.size() > bodyLimitBytes - response_.body.size()) failAsTooLarge();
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

  bool retryOnNewConnection(const rest::http_exception& error) {
    if (ended_) return false;
    const std::string_view step = error.what();
    if (step.starts_with("Failed to connect") && !untried_.empty()) {
      tryAddresses(untried_);
      return true;
    }
    // A pooled connection that the server has closed fails while we write. The server has then not had the request.
    if (!step.starts_with("Failed to write request") || std::exchange(retried_, true)) return false;
    route_->dropConnections();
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
  std::shared_ptr<Route> route_;
  std::shared_ptr<Preparation> preparation_;
  Handle waiting_;
  std::vector<std::string> untried_;
  std::optional<Connection> connection_;
  std::uint64_t generation_ = 0;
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

/// Requests under way outlive it.
class RestClient final : public HttpClient {
 public:
  RestClient(AsioLoop& loop, const Endpoint& endpoint) : loop_(loop), route_(makeRoute(endpoint)) {}

  Handle send(HttpRequest request, OnResponse done) override {
    return begin(std::move(request), std::nullopt, std::move(done));
  }

  Handle stream(HttpRequest request, BodyStream body, OnResponse done) override {
    return begin(std::move(request), std::move(body), std::move(done));
  }

  void dropIdleConnections() override {
    if (route_) (*route_)->dropConnections();
  }

 private:
  Handle begin(HttpRequest request, std::optional<BodyStream> body, OnResponse done) {
    if (!route_) {
      return loop_.after(0s, [done = std::move(done), reason = route_.error()] { done({.failure = reason}); });
    }
    const Duration timeout = request.timeout;
    const auto call = std::make_shared<HttpCall>();
    const auto transfer = std::make_shared<Transfer>(loop_, *route_, call, std::move(request), body.has_value());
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

  AsioLoop& loop_;
  Expected<std::shared_ptr<Route>> route_;
};

}  // namespace

std::unique_ptr<HttpClient> makeRestClient(AsioLoop& loop, const Endpoint& endpoint) {
  return std::make_unique<RestClient>(loop, endpoint);
}

}  // namespace kh
