#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <utility>

#include <boost/asio/thread_pool.hpp>

#include "base/async/handle.h"
#include "base/format/time.h"
#include "base/log.h"

namespace kh::log {

struct Line {
  Level level = Level::Info;
  std::string text;
  Where where;
};

/// Writes lines on a thread of its own, as whoever reads standard error may stop doing so. Past 4 MiB of waiting text
/// it drops lines, and later says how many. It lives as long as the process.
class Writer : public Immovable {
 public:
  explicit Writer(std::function<void(const Line&)> write) : write_(std::move(write)) {}

  void add(Line line);
  /// Waits for the lines to be written. Returns false if some still wait after `patience`.
  bool flush(Duration patience);

 private:
  void reportDropped();

  std::function<void(const Line&)> write_;
  /// The size of the waiting lines, and of the one that is being written.
  std::atomic<std::size_t> unwrittenBytes_ = 0;
  std::atomic<std::size_t> dropped_ = 0;
  boost::asio::thread_pool thread_{1};
};

}  // namespace kh::log
