#pragma once

#include <functional>
#include <utility>

#include <boost/asio/socket_base.hpp>

#include "base/loop.h"

namespace kh::web {

/// Posts the task once the socket is ready or closed, so that a flood of visitors holds up neither timers nor requests
/// to the API server. An error is left for the task's own read or write to find.
template <typename Socket>
void whenReady(Loop& loop, Socket& socket, boost::asio::socket_base::wait_type readiness, std::function<void()> task) {
  socket.async_wait(readiness, [&loop, task = std::move(task)](const boost::system::error_code& /*error*/) mutable {
    loop.post(std::move(task));
  });
}

}  // namespace kh::web
