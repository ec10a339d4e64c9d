#include "http/client/connection_pool.h"

#include <boost/asio/ip/tcp.hpp>

#include <system_error>

#include "http/client/name_lookup.h"

namespace kh {
namespace {

namespace asio = boost::asio;
using Socket = asio::ip::tcp::socket;

::web::uri origin(const Url& url, const std::string& host) {
  return ::web::uri_builder().set_scheme(url.tls ? "https" : "http").set_host(host).set_port(url.port).to_uri();
}

}  // namespace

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
  const std::string& host = destination_.peer().host;
  return (authoritiesLoaded_ || !destination_.tls) && isIpAddress(host) ? std::optional(host) : std::nullopt;
}

/// cpprestsdk resolves all names on one thread, where a hung look-up for one server would hold up every other.
Handle ConnectionPool::resolve(AsioLoop& loop, std::function<void(const Addresses&)> done) {
  std::shared_ptr<LookUp> lookUp = lookUp_.lock();
  if (!lookUp) {
    lookUp_ = lookUp = std::make_shared<LookUp>();
    const auto work = [destination = destination_] { return destination.prepare(); };
    lookUp->work = inBackground(loop, work, [self = shared_from_this()](const Addresses& addresses) {
      self->authoritiesLoaded_ = true;
      std::exchange(self->lookUp_, {}).lock()->found.emit(addresses);
    });
  }
  return Handle([lookUp, waiting = std::make_shared<Handle>(lookUp->found.listen(std::move(done)))] { *waiting = {}; });
}

PooledConnection ConnectionPool::connect(const std::string& address) const {
  const std::optional<Url>& proxy = destination_.proxy;
  ::web::http::client::http_client_config config;
  config.set_max_redirects(0);
  // Deadlines are the loop's. This idle time only ends a proxy's hanging CONNECT, which cannot be cancelled.
  config.set_timeout(proxy ? std::chrono::seconds(10min) : std::chrono::seconds(std::chrono::years(1)));
  if (proxy) {
    ::web::web_proxy setting(origin(*proxy, address));
    if (!proxy->user.empty()) setting.set_credentials({proxy->user, proxy->password});
    config.set_proxy(setting);
  }
  if (destination_.tls) {
    config.set_validate_certificates(destination_.verifiesServer);
    config.set_tlsext_sni_enabled(false);
    config.set_ssl_context_callback(
        [tls = destination_.tls](asio::ssl::context& context) { tls->configure(context.native_handle()); });
  }
  const auto watched = std::make_shared<WatchedSocket>();
  // cpprestsdk calls this for each request. The handle is a socket for a new tunnel, and a stream for one in use.
  config.set_nativehandle_options(
      [watched, isStream = destination_.tls && !proxy,
       protocol = address.find(':') == std::string::npos ? asio::ip::tcp::v4() : asio::ip::tcp::v6()](void* handle) {
        if (watched->isOpen()) return;
        Socket& socket =
            isStream ? static_cast<asio::ssl::stream<Socket&>*>(handle)->next_layer() : *static_cast<Socket*>(handle);
        boost::system::error_code leftToConnect;
        socket.open(protocol, leftToConnect);
        watched->attach(socket.native_handle());
      });
  // The library resolves a host as it is given, so an IPv6 address has brackets only if it goes to a proxy.
  return {
      .socket = watched,
      .client = {origin(destination_.url, proxy ? joinHostPort(destination_.url.host, std::nullopt) : address), config},
      .generation = generation_};
}

/// The library names the step that failed, and gives a code that may be the system's, Asio's or OpenSSL's.
std::string ConnectionPool::explain(const ::web::http::http_exception& error) const {
  const std::string step = error.what();
  const int code = error.error_code().value();
  const std::string peer = destination_.describePeer();
  if (std::string reason = destination_.tls ? destination_.tls->explain(code) : ""; !reason.empty()) return reason;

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
