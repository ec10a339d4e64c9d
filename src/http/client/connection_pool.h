#pragma once

// Boost 1.74's Asio uses std::exchange without including this.
#include <utility>

#define _TURN_OFF_PLATFORM_STRING  // NOLINT(bugprone-reserved-identifier): cpprestsdk's switch for its U() macro
#include <cpprest/http_client.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/async/asio_loop.h"
#include "base/async/signal.h"
#include "http/client/destination.h"
#include "http/client/watched_socket.h"

namespace kh {

/// Each connection has its own cpprestsdk client and an address that we chose, so we know which socket a request is on.
struct PooledConnection {
  std::shared_ptr<WatchedSocket> socket;
  ::web::http::client::http_client client;
  std::uint64_t generation = 0;
};

/// The connections to one endpoint, direct or through its proxy. Only rest_client.cpp includes this file, as
/// cpprestsdk's header is slow to compile.
class ConnectionPool : public Immovable, public std::enable_shared_from_this<ConnectionPool> {
 public:
  using Addresses = std::vector<std::string>;

  explicit ConnectionPool(Destination destination) : destination_(std::move(destination)) {}

  [[nodiscard]] const Destination& destination() const { return destination_; }
  /// Puts the library's failure of a request into words.
  [[nodiscard]] std::string explain(const ::web::http::http_exception& error) const;

  /// Takes the most recently used connection that is still open.
  std::optional<PooledConnection> takeIdle();
  void giveBack(PooledConnection connection);
  /// Closes the idle connections. Connections that are in use now are closed when they are given back.
  void dropConnections();

  /// The peer's address, if nothing needs to be looked up or read before connecting.
  [[nodiscard]] std::optional<std::string> readyAddress() const;
  /// Looks up the peer and loads the CAs on another thread. Callers share one look-up; a failure gives no address.
  Handle resolve(AsioLoop& loop, std::function<void(const Addresses&)> done);
  [[nodiscard]] PooledConnection connect(const std::string& address) const;

 private:
  /// A look-up under way. The callers that wait for it share its ownership.
  struct LookUp {
    Handle work;
    Signal<const Addresses&> found;
  };

  Destination destination_;
  bool authoritiesLoaded_ = false;
  std::weak_ptr<LookUp> lookUp_;
  std::vector<PooledConnection> idle_;
  std::uint64_t generation_ = 0;
};

}  // namespace kh
