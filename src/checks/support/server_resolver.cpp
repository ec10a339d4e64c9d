// What replaces these calls is newer than Debian 12's c-ares.
#define CARES_NO_DEPRECATED
#include <ares.h>
#include <netdb.h>

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "checks/support/network.h"

namespace kh::checks {
namespace {

constexpr int kTimeoutMilliseconds = 2000;
constexpr int kTries = 2;

struct Query {
  std::optional<int> status;
  std::vector<std::string> addresses;
  /// The events that c-ares waits for, by socket.
  std::map<ares_socket_t, short> sockets;
};

void noteSocket(void* lookup, ares_socket_t socket, int readable, int writable) {
  auto& sockets = static_cast<Query*>(lookup)->sockets;
  sockets[socket] = static_cast<short>((readable != 0 ? POLLIN : 0) | (writable != 0 ? POLLOUT : 0));
  if (sockets[socket] == 0) sockets.erase(socket);
}

void noteAnswer(void* data, int status, int /*timeouts*/, ares_addrinfo* answer) {
  auto& lookup = *static_cast<Query*>(data);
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

void drive(BlockingSteps& steps, const std::string& activity, ares_channel channel, const Query& lookup) {
  while (!lookup.status) {
    std::vector<pollfd> sockets;
    sockets.reserve(lookup.sockets.size());
    for (const auto& [socket, events] : lookup.sockets) sockets.push_back({.fd = socket, .events = events});
    awaitSockets(steps, activity, sockets, 0s);
    for (const pollfd& socket : sockets) {
      ares_process_fd(channel, (socket.revents & (POLLIN | POLLERR | POLLHUP)) != 0 ? socket.fd : ARES_SOCKET_BAD,
                      (socket.revents & POLLOUT) != 0 ? socket.fd : ARES_SOCKET_BAD);
    }
    // A call with no socket lets c-ares notice its time-outs.
    ares_process_fd(channel, ARES_SOCKET_BAD, ARES_SOCKET_BAD);
  }
}

/// The names to try, in the C library's order. Each ends in a dot, which keeps c-ares from searching itself.
std::vector<std::string> candidatesFor(const std::string& name, ares_channel channel) {
  if (name.ends_with('.')) return {name};
  ares_options settings{};
  int given = 0;
  ares_save_options(channel, &settings, &given);
  std::vector<std::string> candidates;
  for (const std::string domain : std::span(settings.domains, settings.ndomains))
    candidates.push_back(join({name, ".", domain, domain.ends_with('.') ? "" : "."}, ""));
  candidates.insert(std::ranges::count(name, '.') >= settings.ndots ? candidates.begin() : candidates.end(),
                    name + ".");
  ares_destroy_options(&settings);
  return candidates;
}

}  // namespace

Lookup resolveOn(BlockingSteps& steps, const std::string& name, const std::string& server) {
  const MonoTime start = steps.loop().mono();
  Query query;
  // /etc/hosts must not answer in the server's place.
  std::string sources = "b";
  ares_options options{};
  options.flags = ARES_FLAG_NOCHECKRESP;
  options.timeout = kTimeoutMilliseconds;
  options.tries = kTries;
  options.lookups = sources.data();
  options.sock_state_cb = noteSocket;
  options.sock_state_cb_data = &query;
  ares_channel channel = nullptr;
  int status = ares_init_options(
      &channel, &options,
      ARES_OPT_FLAGS | ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES | ARES_OPT_LOOKUPS | ARES_OPT_SOCK_STATE_CB);
  if (status != ARES_SUCCESS) throw Failure(std::string("cannot set up a DNS resolver: ") + ares_strerror(status));
  const Handle release([channel] { ares_destroy(channel); });
  status = ares_set_servers_ports_csv(channel, server.c_str());
  if (status != ARES_SUCCESS) return {.failure = ares_strerror(status)};

  const ares_addrinfo_hints hints{.ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM};
  status = ARES_ENOTFOUND;
  bool searching = true;
  for (const std::string& candidate : candidatesFor(name, channel)) {
    const bool isAsGiven = candidate.size() <= name.size() + 1;
    if (!query.addresses.empty() || (!searching && !isAsGiven)) continue;
    query.status.reset();
    ares_getaddrinfo(channel, candidate.c_str(), nullptr, &hints, noteAnswer, &query);
    drive(steps, join({"resolving", name, "on", server}, " "), channel, query);
    if (query.status == ARES_SUCCESS || query.status == ARES_ENOTFOUND || query.status == ARES_ENODATA) continue;
    status = query.status.value_or(status);
    // The C library searches on past a SERVFAIL, where c-ares would stop.
    searching = searching && (status == ARES_ESERVFAIL || isAsGiven);
  }
  return {.addresses = query.addresses,
          .failure = query.addresses.empty() ? ares_strerror(status) : "",
          .took = steps.loop().mono() - start};
}

}  // namespace kh::checks
