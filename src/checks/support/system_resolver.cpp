#include "checks/support/system_resolver.h"

#include <netdb.h>

#include <array>

namespace kh::checks {

bool isAddress(const std::string& name) {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST};
  addrinfo* found = nullptr;
  if (getaddrinfo(name.c_str(), nullptr, &hints, &found) != 0) return false;
  freeaddrinfo(found);
  return true;
}

std::string formatAddress(const sockaddr* address, socklen_t size) {
  std::array<char, NI_MAXHOST> text{};
  getnameinfo(address, size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
  return text.data();
}

Lookup askSystemResolver(const std::string& name) {
  const MonoTime start = std::chrono::steady_clock::now();
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int code = getaddrinfo(name.c_str(), nullptr, &hints, &found);
  Lookup lookup{.failure = code == 0 ? "" : gai_strerror(code),
                .absent = code == EAI_NONAME || code == EAI_NODATA,
                .took = std::chrono::steady_clock::now() - start};
  for (const addrinfo* each = found; each != nullptr; each = each->ai_next)
    lookup.addresses.push_back(formatAddress(each->ai_addr, each->ai_addrlen));
  if (found != nullptr) freeaddrinfo(found);
  return lookup;
}

}  // namespace kh::checks
