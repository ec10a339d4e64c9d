#include "http/server/server.h"

#include <sys/resource.h>

#include <algorithm>
#include <utility>
#include <vector>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/v6_only.hpp>

#include "base/format/text.h"
#include "base/log.h"
#include "http/server/connections.h"
#include "http/url.h"

namespace kh::http {
namespace {

namespace asio = boost::asio;
using Tcp = asio::ip::tcp;
using ErrorCode = boost::system::error_code;

constexpr Duration kAcceptPause = 100ms;
/// Descriptors for everything but the server's connections.
constexpr rlim_t kOtherDescriptors = 4096;

/// The usual soft limit of 1,024 open files would be reached before our limit on connections.
void raiseDescriptorLimit(std::size_t connections) {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::clamp<rlim_t>(connections + kOtherDescriptors, limit.rlim_cur, limit.rlim_max);
  setrlimit(RLIMIT_NOFILE, &limit);
}

/// The addresses to listen on, in order of preference.
Expected<std::vector<Tcp::endpoint>> resolve(asio::io_context& context, const std::string& address) {
  const auto parts = parseHostPort(address);
  if (!parts) return Error{parts.error()};
  const auto port = parts->port;
  if (!port) return Error{"it needs a port, as in :8080"};
  if (parts->host.empty()) return std::vector<Tcp::endpoint>{{Tcp::v6(), *port}, {Tcp::v4(), *port}};
  ErrorCode error;
  const auto found = Tcp::resolver(context).resolve(parts->host, std::to_string(*port), Tcp::resolver::passive, error);
  if (error) return Error{"the host's name cannot be resolved"};
  std::vector<Tcp::endpoint> endpoints(found.begin(), found.end());
  std::ranges::stable_partition(endpoints, [](const Tcp::endpoint& endpoint) { return endpoint.address().is_v4(); });
  return endpoints;
}

ErrorCode bindTo(Tcp::acceptor& acceptor, const Tcp::endpoint& endpoint) {
  ErrorCode error;
  acceptor.open(endpoint.protocol(), error);
  if (!error) acceptor.set_option(Tcp::acceptor::reuse_address(true), error);
  if (!error && endpoint.address().is_v6()) acceptor.set_option(asio::ip::v6_only(false), error);
  if (!error) acceptor.bind(endpoint, error);
  if (!error) acceptor.listen(Tcp::acceptor::max_listen_connections, error);
  if (!error) acceptor.non_blocking(true, error);
  return error;
}

class Listener final : public Server {
 public:
  Listener(Loop& loop, Tcp::acceptor acceptor, Handler handler, const Limits& limits, TransportFactory makeTransport)
      : loop_(loop),
        port_(acceptor.local_endpoint().port()),
        acceptor_(std::make_shared<Tcp::acceptor>(std::move(acceptor))),
        connections_(std::make_shared<Connections>(loop, std::move(handler), limits, std::move(makeTransport))) {
    awaitPeer();
  }
  // NOLINTNEXTLINE(bugprone-exception-escape): a listed connection has an owner, so shared_from_this() does not throw
  ~Listener() override { connections_->closeAll(); }

  [[nodiscard]] std::uint16_t port() const override { return port_; }

  void drain(std::function<void()> done) override {
    acceptor_.reset();
    pause_ = {};
    connections_->drain(std::move(done));
  }

 private:
  /// Waits first, because without a free descriptor accept() fails even when nobody is there.
  void awaitPeer() {
    whenReady(loop_, *acceptor_, Tcp::acceptor::wait_read, [this, open = std::weak_ptr(acceptor_)] {
      if (!open.expired()) accept();
    });
  }

  void accept() {
    ErrorCode error;
    Tcp::socket socket = acceptor_->accept(error);
    if (!error) {
      warned_ = false;
      connections_->admit(std::move(socket));
    } else if (!canAcceptAgain(error)) {
      if (!std::exchange(warned_, true)) log::warning("cannot accept connections for now: " + error.message());
      pause_ = loop_.after(kAcceptPause, [this] { awaitPeer(); });
      return;
    }
    awaitPeer();
  }

  bool canAcceptAgain(const ErrorCode& error) {
    if (error == asio::error::no_descriptors) return connections_->evictSlowest();
    return error == asio::error::would_block || error == asio::error::connection_aborted;
  }

  Loop& loop_;
  std::uint16_t port_;
  /// Shared only so that a wait that has already completed can tell that it is gone.
  std::shared_ptr<Tcp::acceptor> acceptor_;
  std::shared_ptr<Connections> connections_;
  Handle pause_;
  bool warned_ = false;
};

}  // namespace

Expected<std::unique_ptr<Server>> listen(AsioLoop& loop, const std::string& address, Handler handler,
                                         const Limits& limits, const TransportFactory& makeTransport) {
  const std::string failure = "cannot listen on " + quote(address) + ": ";
  const auto endpoints = resolve(loop.context(), address);
  if (!endpoints) return Error{failure + endpoints.error()};
  raiseDescriptorLimit(limits.connections);
  ErrorCode error;
  for (const Tcp::endpoint& endpoint : *endpoints) {
    Tcp::acceptor acceptor(loop.context());
    error = bindTo(acceptor, endpoint);
    if (!error)
      return {std::make_unique<Listener>(loop, std::move(acceptor), std::move(handler), limits, makeTransport)};
    // Falling back would leave half of the port's traffic to another program.
    if (error == asio::error::address_in_use) break;
  }
  return Error{failure + error.message()};
}

}  // namespace kh::http
