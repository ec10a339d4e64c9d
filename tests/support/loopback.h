#pragma once

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <memory>
#include <stdexcept>
#include <string>

#include "base/async/asio_loop.h"

/// The far end of real connections, driven from the test's own thread.
namespace kh::test {

/// Turns the loop until the condition holds. Throws if it never does.
inline void runUntil(AsioLoop& loop, const std::function<bool()>& condition) {
  const MonoTime deadline = loop.mono() + 60s;
  while (!condition()) {
    if (loop.mono() > deadline) throw std::runtime_error("the awaited condition never held");
    const Handle turn = loop.after(200us, [&loop] { loop.stop(); });
    loop.run();
  }
}

/// A socket that is bound to the address or connected to it, or -1.
inline int openSocket(const std::string& host, int port, int (*attach)(int, const sockaddr*, socklen_t)) {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found) != 0) return -1;
  const std::shared_ptr<addrinfo> address(found, freeaddrinfo);
  const int descriptor = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (attach(descriptor, address->ai_addr, address->ai_addrlen) == 0) return descriptor;
  close(descriptor);
  return -1;
}

/// The port at one end of a socket: pass getsockname or getpeername. 0 if there is none.
inline int portOf(int descriptor, int (*end)(int, sockaddr*, socklen_t*)) {
  // The port is at the same place in both kinds.
  sockaddr_in6 address{};
  socklen_t size = sizeof address;
  return end(descriptor, reinterpret_cast<sockaddr*>(&address), &size) == 0 ? ntohs(address.sin6_port) : 0;
}

inline bool hasIpv6() {
  const int descriptor = openSocket("::1", 0, bind);
  return descriptor >= 0 && close(descriptor) == 0;
}

/// One end of a connection. It never blocks: bytes move when it is pumped.
class Peer : public Immovable {
 public:
  explicit Peer(int descriptor) : descriptor_(descriptor) {
    if (descriptor < 0) throw std::runtime_error("no connection");
    fcntl(descriptor_, F_SETFL, O_NONBLOCK);
  }
  ~Peer() override { hangUp(); }

  void acceptTls(SSL_CTX* context) {
    tls_.reset(SSL_new(context), SSL_free);
    SSL_set_mode(tls_.get(), SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    SSL_set_fd(tls_.get(), descriptor_);
    SSL_set_accept_state(tls_.get());
  }

  void send(const std::string& text) {
    unsent_ += text;
    flush();
  }

  /// False if the other end is not taking all that there is to send.
  bool flush() {
    while (!unsent_.empty()) {
      const auto size = static_cast<int>(std::min<std::size_t>(unsent_.size(), 1U << 20U));
      const auto sent = tls_ ? SSL_write(tls_.get(), unsent_.data(), size) : write(descriptor_, unsent_.data(), size);
      if (sent <= 0) return false;
      unsent_.erase(0, sent);
    }
    return true;
  }

  /// Returns all that has been received and not taken.
  const std::string& pump() {
    flush();
    std::array<char, 16384> buffer{};
    while (!closed_) {
      ERR_clear_error();
      const auto size =
          tls_ ? SSL_read(tls_.get(), buffer.data(), buffer.size()) : read(descriptor_, buffer.data(), buffer.size());
      if (size <= 0) {
        closed_ = tls_ ? SSL_get_error(tls_.get(), static_cast<int>(size)) != SSL_ERROR_WANT_READ
                       : size == 0 || errno != EAGAIN;
        break;
      }
      received_.append(buffer.data(), size);
    }
    return received_;
  }

  bool has(std::string_view text) { return pump().find(text) != std::string::npos; }
  std::string take() { return std::exchange(received_, {}); }

  bool closed() {
    pump();
    return closed_;
  }

  void hangUp() {
    if (descriptor_ >= 0) close(std::exchange(descriptor_, -1));
    closed_ = true;
  }

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] SSL* tls() const { return tls_.get(); }

 private:
  int descriptor_;
  std::shared_ptr<SSL> tls_;
  std::string unsent_;
  std::string received_;
  bool closed_ = false;
};

}  // namespace kh::test
