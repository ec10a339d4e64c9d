#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <string>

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
  explicit Writer(std::function<void(const Line&)> write);

  void add(Line line);
  /// Waits for the lines to be written. Returns false if some still wait after `patience`.
  bool flush(Duration patience);

 private:
  [[noreturn]] void work();

  std::function<void(const Line&)> write_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Line> waiting_;
  /// The size of the waiting lines, and of those that are being written.
  std::size_t unwrittenBytes_ = 0;
  std::size_t dropped_ = 0;
};

}  // namespace kh::log
