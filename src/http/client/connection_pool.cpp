#include "http/client/connection_pool.h"

#include <boost/asio/ip/tcp.hpp>

#include <system_error>

#include "base/format/text.h"
#include "http/client/name_lookup.h"

namespace kh {
namespace {

namespace asio = boost::asio;
using Socket = asio::ip::tcp::socket;

::web::uri origin(const Url& url, const std::string& host) {
  return ::web::uri_builder().set_scheme(url.tls ? "https" : "http").set_host(host).set_port(url.port).to_uri();
}

}  // namespace

Expected<std::shared_ptr<ConnectionPool>> ConnectionPool::open(const Endpoint& endpoint) {
  auto pool = std::make_shared<ConnectionPool>();
  const auto url = parseUrl(endpoint.url);
  if (!url) return Error{"the server's URL is unusable: " + url.error()};
  pool->url_ = *url;
  pool->verify_ = !endpoint.skipTlsVerification;
  if (!endpoint.proxyUrl.empty()) {
    if (!lowerCase(endpoint.proxyUrl).starts_with("http://")) return Error{"only an http:// proxy is supported"};
    const auto proxy = parseUrl(endpoint.proxyUrl);
    if (!proxy) return Error{"the proxy's URL is unusable: " + proxy.error()};
    pool->proxy_ = *proxy;
  }
  if (url->tls) {
    const auto tls = ClientTls::load(endpoint, url->host);
    if (!tls) return Error{tls.error()};
    pool->tls_ = *tls;
  }
  return pool;
}

std::optional<PooledConnection> ConnectionPool::takeIdle() {
  while (!idle_.empty()) {
    PooledConnection connection = std::move(idle_.back());
    idle_.pop_back();
    if (connection.socket->isOpen()) return connection;
  }
  return std::nullopt;
}

void ConnectionPool::giveBack(PooledConnection connection) {
  if (connection.generation == generation_) idle_.push_back(std::move(connection));
}

void ConnectionPool::dropConnections() {
  idle_.clear();
  ++generation_;
}

std::optional<std::string> ConnectionPool::readyAddress() const {
  return (authoritiesLoaded_ || !tls_) && isIpAddress(peer().host) ? std::optional(peer().host) : std::nullopt;
}

/// cpprestsdk resolves all names on one thread, where a hung look-up for one server would hold up every other.
Handle ConnectionPool::resolve(AsioLoop& loop, std::function<void(const Addresses&)> done) {
  std::shared_ptr<LookUp> lookUp = lookUp_.lock();
  if (!lookUp) {
    lookUp_ = lookUp = std::make_shared<LookUp>();
    const auto work = [tls = tls_, host = peer().host] {
      if (tls) tls->loadSystemAuthorities();
      return lookUpName(host);
    };
    lookUp->work = inBackground(loop, work, [self = shared_from_this()](const Addresses& addresses) {
      self->authoritiesLoaded_ = true;
      std::exchange(self->lookUp_, {}).lock()->found.emit(addresses);
    });
  }
  return Handle([lookUp, waiting = std::make_shared<Handle>(lookUp->found.listen(std::move(done)))] { *waiting = {}; });
}

PooledConnection ConnectionPool::connect(const std::string& address) const {
  ::web::http::client::http_client_config config;
  config.set_max_redirects(0);
  // Deadlines are the loop's. This idle time only ends a proxy's hanging CONNECT, which cannot be cancelled.
  config.set_timeout(proxy_ ? std::chrono::seconds(10min) : std::chrono::seconds(std::chrono::years(1)));
  if (proxy_) {
    ::web::web_proxy proxy(origin(*proxy_, address));
    if (!proxy_->user.empty()) proxy.set_credentials({proxy_->user, proxy_->password});
    config.set_proxy(proxy);
  }
  if (tls_) {
    config.set_validate_certificates(verify_);
    config.set_tlsext_sni_enabled(false);
    config.set_ssl_context_callback(
        [tls = tls_](asio::ssl::context& context) { tls->configure(context.native_handle()); });
  }
  const auto watched = std::make_shared<WatchedSocket>();
  // cpprestsdk calls this for each request. The handle is a socket for a new tunnel, and a stream for one in use.
  config.set_nativehandle_options(
      [watched, isStream = tls_ && !proxy_,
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
          .client = {origin(url_, proxy_ ? joinHostPort(url_.host, std::nullopt) : address), config},
          .generation = generation_};
}

/// The library names the step that failed, and gives a code that may be the system's, Asio's or OpenSSL's.
std::string ConnectionPool::explain(const ::web::http::http_exception& error) const {
  const std::string step = error.what();
  const int code = error.error_code().value();
  const std::string peer = describePeer();
  if (std::string reason = tls_ ? tls_->explain(code) : ""; !reason.empty()) return reason;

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

}  // namespace kh
