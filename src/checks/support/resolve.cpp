#include "checks/support/resolve.h"

// What replaces these calls is newer than Debian 12's c-ares.
#define CARES_NO_DEPRECATED
#include <ares.h>
#include <sys/select.h>

#include <algorithm>
#include <span>

#include "base/format/text.h"

namespace kh::checks {
namespace {

constexpr int kTimeoutMilliseconds = 2000;
constexpr int kTries = 2;

struct Query {
  std::optional<int> status;
  std::vector<std::string> addresses;
};

void noteAnswer(void* data, int status, int /*timeouts*/, ares_addrinfo* answer) {
  auto& query = *static_cast<Query*>(data);
  query.status = status;
  if (answer == nullptr) return;
  for (const ares_addrinfo_node* node = answer->nodes; node != nullptr; node = node->ai_next)
    query.addresses.push_back(formatAddress(node->ai_addr, node->ai_addrlen));
  ares_freeaddrinfo(answer);
}

void drive(BlockingSteps& steps, const std::string& activity, ares_channel channel, const Query& query) {
  while (!query.status) {
    // The wait is cut into slices, between which the loop sees signals and the time limit.
    steps.sleep(activity, 0s);
    timeval slice{.tv_usec = 50'000};
    fd_set readable{};
    fd_set writable{};
    select(ares_fds(channel, &readable, &writable), &readable, &writable, nullptr, &slice);
    ares_process(channel, &readable, &writable);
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

Lookup resolve(BlockingSteps& steps, const std::string& name) {
  Lookup lookup;
  steps.await("resolving " + name, [&](const std::function<void()>& done) {
    return inBackground(
        steps.loop(), [name] { return askSystemResolver(name); },
        [&lookup, done](Lookup found) {
          lookup = std::move(found);
          done();
        });
  });
  return lookup;
}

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
  ares_channel channel = nullptr;
  int status =
      ares_init_options(&channel, &options, ARES_OPT_FLAGS | ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES | ARES_OPT_LOOKUPS);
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
