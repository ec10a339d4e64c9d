#pragma once

#include <cstddef>
#include <functional>
#include <list>
#include <memory>
#include <utility>

#include <boost/asio/ip/tcp.hpp>

#include "http/server/server.h"

namespace kh::http {

/// Posts the task once the socket is ready or closed, so that a flood of visitors holds up neither timers nor requests
/// to the API server. An error is left for the task's own read or write to find.
template <typename Socket>
void whenReady(Loop& loop, Socket& socket, boost::asio::socket_base::wait_type readiness, std::function<void()> task) {
  socket.async_wait(readiness, [&loop, task = std::move(task)](const boost::system::error_code& /*error*/) mutable {
    loop.post(std::move(task));
  });
}

/// The open connections of one server, and the limits that they share.
class Connections : public Immovable, public std::enable_shared_from_this<Connections> {
 public:
  Connections(Loop& loop, Handler handler, const Limits& limits, TransportFactory makeTransport)
      : loop_(loop), handler_(std::move(handler)), limits_(limits), makeTransport_(std::move(makeTransport)) {}

  /// At the limit, the newcomer takes the place of the connection that has kept us waiting longest.
  void admit(boost::asio::ip::tcp::socket socket);
  /// Closes the connection that has waited longest for its peer. Returns false if all are waiting for the handler.
  bool evictSlowest();
  void drain(std::function<void()> done);
  void closeAll();

 private:
  class Connection;
  using List = std::list<std::shared_ptr<Connection>>;

  void shedLargest();
  void shedSlowReaders();
  void reportIfDrained();

  Loop& loop_;
  Handler handler_;
  Limits limits_;
  TransportFactory makeTransport_;
  /// The connections that wait for their peer, longest first.
  List waiting_;
  /// The connections that wait for the handler, or for the source of a body.
  List handling_;
  std::size_t bufferedBytes_ = 0;
  bool draining_ = false;
  std::function<void()> onDrained_;
  Handle drained_;
};

}  // namespace kh::http
