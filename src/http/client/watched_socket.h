#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

#include "base/async/handle.h"

namespace kh {

/// A socket that cpprestsdk owns. The library holds a whole chunk, or a whole head, before it shows us any of it. So we
/// ask the kernel how much it has read. For the loop's thread only.
class WatchedSocket : public Immovable {
 public:
  /// Begins to watch the socket, and sets the keep-alives that find a dead peer in 30 s.
  void attach(int descriptor);
  /// cpprestsdk closes the socket without telling us, and another file may then get its descriptor.
  [[nodiscard]] bool isOpen() const;

  /// Allows this many bytes to be read from now on, in place of the previous allowance.
  void allow(std::uint64_t bytes);

  /// Whether more was read than allowed. Ask between the library's steps, each of which reads at most 64 KiB.
  [[nodiscard]] bool hasExceeded();

 private:
  [[nodiscard]] std::optional<std::uint64_t> bytesRead() const;

  int descriptor_ = -1;
  ino_t inode_ = 0;
  std::uint64_t allowance_ = 0;
  /// The bytes read when the allowance began. The next check fills this in, which saves system calls for each piece.
  std::optional<std::uint64_t> readBefore_;
};

}  // namespace kh
