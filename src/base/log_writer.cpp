#include "base/log_writer.h"

#include <thread>

namespace kh::log {
namespace {

constexpr std::size_t kMostUnwrittenBytes = std::size_t{4} << 20U;

std::size_t sizeOf(const Line& line) {
  return sizeof line + line.text.size();
}

}  // namespace

Writer::Writer(std::function<void(const Line&)> write) : write_(std::move(write)) {
  std::thread([this] { work(); }).detach();
}

void Writer::add(Line line) {
  const std::scoped_lock lock(mutex_);
  if (unwrittenBytes_ > kMostUnwrittenBytes) {
    ++dropped_;
    return;
  }
  unwrittenBytes_ += sizeOf(line);
  waiting_.push_back(std::move(line));
  changed_.notify_all();
}

bool Writer::flush(Duration patience) {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, patience, [this] { return unwrittenBytes_ == 0; });
}

void Writer::work() {
  for (;;) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return !waiting_.empty(); });
    const std::deque<Line> batch = std::exchange(waiting_, {});
    const std::size_t bytes = unwrittenBytes_;
    lock.unlock();
    for (const Line& line : batch) write_(line);

    lock.lock();
    unwrittenBytes_ -= bytes;
    if (const std::size_t dropped = std::exchange(dropped_, 0); dropped > 0) {
      waiting_.push_back({.level = Level::Warning,
                          .text = std::to_string(dropped) + " lines of this log were dropped, as it was not being read",
                          .where = Where::current()});
      unwrittenBytes_ += sizeOf(waiting_.back());
    }
    changed_.notify_all();
  }
}

}  // namespace kh::log
