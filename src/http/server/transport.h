#pragma once

#include <openssl/types.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "base/async/handle.h"

namespace kh::http {

/// The bytes of one connection, plain or through TLS. No call waits.
class Transport : public Immovable {
 public:
  enum class Status : std::uint8_t { Done, AwaitReadable, AwaitWritable, Ended, Broken };
  struct Progress {
    Status status = Status::Done;
    std::size_t bytes = 0;
  };

  /// `tls` is null for plain HTTP.
  Transport(int socket, SSL_CTX* tls);
  ~Transport() override;

  /// A buffer of 16 KiB or more leaves nothing inside TLS that the socket's readiness would not show.
  Progress read(std::span<char> buffer);
  /// After a wait, the same bytes must be offered again.
  Progress write(std::string_view bytes);
  /// Tells the peer that nothing more will be written.
  void finish();

 private:
  [[nodiscard]] Progress progressOf(int result) const;

  int socket_;
  /// OpenSSL's stream: the socket, behind a TLS filter if there is one.
  BIO* stream_;
};

/// Takes a socket that does not block, and does not own it.
using TransportFactory = std::function<std::unique_ptr<Transport>(int socket)>;

std::unique_ptr<Transport> makePlainTransport(int socket);

}  // namespace kh::http
