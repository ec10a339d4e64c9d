#include "http/server/transport.h"

#include <sys/socket.h>

#include <cerrno>

namespace kh::http {
namespace {

class PlainTransport final : public Transport {
 public:
  explicit PlainTransport(int socket) : socket_(socket) {}

  Progress read(std::span<char> buffer) override {
    const ssize_t size = recv(socket_, buffer.data(), buffer.size(), 0);
    return size == 0 ? Progress{Status::Ended} : judge(size, Status::AwaitReadable);
  }
  Progress write(std::string_view bytes) override {
    return judge(send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL), Status::AwaitWritable);
  }
  void finish() override { shutdown(socket_, SHUT_WR); }

 private:
  static Progress judge(ssize_t size, Status wait) {
    if (size >= 0) return {.bytes = static_cast<std::size_t>(size)};
    return {errno == EAGAIN || errno == EINTR ? wait : Status::Broken};
  }

  int socket_;
};

}  // namespace

std::unique_ptr<Transport> makePlainTransport(int socket) {
  return std::make_unique<PlainTransport>(socket);
}

}  // namespace kh::http
