#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "base/async/asio_loop.h"
#include "base/expected.h"
#include "http/server/handler.h"
#include "http/server/transport.h"

namespace kh::http {

struct Limits {
  std::size_t bodyBytes = std::size_t{1} << 20U;
  std::size_t headerBytes = std::size_t{16} << 10U;
  std::size_t connections = 1024;
  Duration sendRequest = 10s;
  Duration idle = 120s;
  /// How long the handler may take to respond.
  Duration answer = 120s;
  /// How long the peer may take to read a response, or one piece of a streamed response.
  Duration readResponse = 30s;
  /// What all unfinished requests may hold together.
  std::size_t bufferedBytes = std::size_t{16} << 20U;
};

/// An HTTP/1.1 listener on the loop. Past a limit it refuses at once, and names the limit.
class Server : public Immovable {
 public:
  [[nodiscard]] virtual std::uint16_t port() const = 0;
  /// Stops accepting, closes idle connections, and calls back once the requests under way are answered.
  virtual void drain(std::function<void()> done) = 0;
};

/// `address` is Go's: `:8080` (IPv4 and IPv6), `127.0.0.1:80`, `[::1]:80`, `localhost:0`.
Expected<std::unique_ptr<Server>> listen(AsioLoop& loop, const std::string& address, Handler handler,
                                         const Limits& limits = {},
                                         const TransportFactory& makeTransport = makePlainTransport);

}  // namespace kh::http
