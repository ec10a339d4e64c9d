#include "http/server/transport.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <new>

namespace kh::http {

Transport::Transport(int socket, SSL_CTX* tls) : socket_(socket), stream_(BIO_new_socket(socket, BIO_NOCLOSE)) {
  if (tls != nullptr) stream_ = BIO_push(BIO_new_ssl(tls, /*client=*/0), stream_);
  // A TLS connection must never fall back to the bare socket.
  if (stream_ == nullptr || (tls != nullptr && BIO_next(stream_) == nullptr)) throw std::bad_alloc();
}

Transport::~Transport() {
  // Freeing the TLS filter would write a last alert to the socket, which may be closed by now.
  if (SSL* tls = nullptr; BIO_get_ssl(stream_, &tls) == 1) SSL_set_quiet_shutdown(tls, 1);
  BIO_free_all(stream_);
}

Transport::Progress Transport::read(std::span<char> buffer) {
  ERR_clear_error();
  return progressOf(BIO_read(stream_, buffer.data(), static_cast<int>(buffer.size())));
}

Transport::Progress Transport::write(std::string_view bytes) {
  ERR_clear_error();
  return progressOf(BIO_write(stream_, bytes.data(), static_cast<int>(bytes.size())));
}

void Transport::finish() {
  BIO_ssl_shutdown(stream_);
  shutdown(socket_, SHUT_WR);
}

Transport::Progress Transport::progressOf(int result) const {
  if (result > 0) return {.bytes = static_cast<std::size_t>(result)};
  if (BIO_should_retry(stream_) != 0)
    return {BIO_should_write(stream_) != 0 ? Status::AwaitWritable : Status::AwaitReadable};
  return {result == 0 ? Status::Ended : Status::Broken};
}

std::unique_ptr<Transport> makePlainTransport(int socket) {
  return std::make_unique<Transport>(socket, nullptr);
}

}  // namespace kh::http
