#include "http/client/watched_socket.h"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <algorithm>

namespace kh {
namespace {

ino_t inodeOf(int descriptor) {
  struct stat status{};
  return fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

}  // namespace

void WatchedSocket::attach(int descriptor) {
  descriptor_ = descriptor;
  inode_ = inodeOf(descriptor);
  readBefore_ = 0;
  const int on = 1;
  setsockopt(descriptor, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
  for (const auto& [option, value] : {std::pair{TCP_KEEPIDLE, 15}, {TCP_KEEPINTVL, 5}, {TCP_KEEPCNT, 3}}) {
    setsockopt(descriptor, IPPROTO_TCP, option, &value, sizeof value);
  }
}

bool WatchedSocket::isOpen() const {
  return inode_ != 0 && inodeOf(descriptor_) == inode_;
}

void WatchedSocket::allow(std::uint64_t bytes) {
  allowance_ = bytes;
  readBefore_.reset();
}

std::optional<std::uint64_t> WatchedSocket::bytesRead() const {
  tcp_info info{};
  socklen_t size = sizeof info;
  int unread = 0;
  if (getsockopt(descriptor_, IPPROTO_TCP, TCP_INFO, &info, &size) != 0 || ioctl(descriptor_, FIONREAD, &unread) != 0) {
    return std::nullopt;
  }
  // The count is a little too low if more data has arrived between the two system calls.
  return info.tcpi_bytes_received -
         std::min<std::uint64_t>(info.tcpi_bytes_received, static_cast<std::uint64_t>(unread));
}

bool WatchedSocket::hasExceeded() {
  const std::optional<std::uint64_t> read = bytesRead();
  if (!readBefore_) readBefore_ = read;
  return read && *read > *readBefore_ + allowance_ && isOpen();
}

}  // namespace kh
