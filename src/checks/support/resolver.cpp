// What replaces these calls is newer than Debian 12's c-ares.
#define CARES_NO_DEPRECATED
#include <ares.h>
#include <netdb.h>

#include <array>
#include <map>

#include "checks/support/network.h"

namespace kh::checks {
namespace {

constexpr int kTimeoutMilliseconds = 2000;
constexpr int kTries = 2;

struct Lookup {
  std::optional<int> status;
  std::vector<std::string> addresses;
  /// The events that c-ares waits for, by socket.
  std::map<ares_socket_t, short> sockets;
};

void noteSocket(void* lookup, ares_socket_t socket, int readable, int writable) {
  auto& sockets = static_cast<Lookup*>(lookup)->sockets;
  sockets[socket] = static_cast<short>((readable != 0 ? POLLIN : 0) | (writable != 0 ? POLLOUT : 0));
  if (sockets[socket] == 0) sockets.erase(socket);
}

void noteAnswer(void* data, int status, int /*timeouts*/, ares_addrinfo* answer) {
  auto& lookup = *static_cast<Lookup*>(data);
  lookup.status = status;
  if (answer == nullptr) return;
  for (const ares_addrinfo_node* node = answer->nodes; node != nullptr; node = node->ai_next) {
    std::array<char, NI_MAXHOST> text{};
    if (getnameinfo(node->ai_addr, node->ai_addrlen, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST) == 0) {
      lookup.addresses.emplace_back(text.data());
    }
  }
  ares_freeaddrinfo(answer);
}

void drive(BlockingSteps& steps, const std::string& activity, ares_channel channel, const Lookup& lookup) {
  while (!lookup.status) {
    std::vector<pollfd> sockets;
    sockets.reserve(lookup.sockets.size());
    for (const auto& [socket, events] : lookup.sockets) sockets.push_back({.fd = socket, .events = events});
    awaitSockets(steps, activity, sockets, 0s);
    for (const pollfd& socket : sockets) {
      ares_process_fd(channel, (socket.revents & (POLLIN | POLLERR | POLLHUP)) != 0 ? socket.fd : ARES_SOCKET_BAD,
                      (socket.revents & POLLOUT) != 0 ? socket.fd : ARES_SOCKET_BAD);
    }
    // With no socket, this is how it notices its time-outs.
    ares_process_fd(channel, ARES_SOCKET_BAD, ARES_SOCKET_BAD);
  }
}

}  // namespace

Expected<std::vector<std::string>> resolve(BlockingSteps& steps, const std::string& name, const std::string& server) {
  Lookup lookup;
  // /etc/hosts must not answer in a chosen server's place.
  std::string sources = server.empty() ? "fb" : "b";
  ares_options options{};
  options.timeout = kTimeoutMilliseconds;
  options.tries = kTries;
  options.lookups = sources.data();
  options.sock_state_cb = noteSocket;
  options.sock_state_cb_data = &lookup;
  ares_channel channel = nullptr;
  int status = ares_init_options(&channel, &options,
                                 ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES | ARES_OPT_LOOKUPS | ARES_OPT_SOCK_STATE_CB);
  if (status != ARES_SUCCESS) throw Failure(std::string("cannot set up a DNS resolver: ") + ares_strerror(status));
  const Handle release([channel] { ares_destroy(channel); });
  if (!server.empty()) status = ares_set_servers_ports_csv(channel, server.c_str());
  if (status != ARES_SUCCESS) return Error{ares_strerror(status)};

  const ares_addrinfo_hints hints{.ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM};
  ares_getaddrinfo(channel, name.c_str(), nullptr, &hints, noteAnswer, &lookup);
  drive(steps, "resolving " + name + (server.empty() ? "" : " on " + server), channel, lookup);
  if (lookup.addresses.empty())
    return Error{ares_strerror(*lookup.status == ARES_SUCCESS ? ARES_ENODATA : *lookup.status)};
  return lookup.addresses;
}

}  // namespace kh::checks
