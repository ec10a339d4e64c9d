#include "base/log_writer.h"

#include <future>

#include <boost/asio/packaged_task.hpp>
#include <boost/asio/post.hpp>

namespace kh::log {
namespace {

constexpr std::size_t kMostUnwrittenBytes = std::size_t{4} << 20U;

}  // namespace

void Writer::add(Line line) {
  if (unwrittenBytes_ > kMostUnwrittenBytes) {
    if (++dropped_ == 1) boost::asio::post(thread_, [this] { reportDropped(); });
    return;
  }
  const std::size_t size = sizeof line + line.text.size();
  unwrittenBytes_ += size;
  boost::asio::post(thread_, [this, size, line = std::move(line)] {
    write_(line);
    unwrittenBytes_ -= size;
  });
}

bool Writer::flush(Duration patience) {
  // The thread takes its tasks in order, so this empty one ends after every earlier line.
  return boost::asio::post(thread_, std::packaged_task<void()>([] {})).wait_for(patience) == std::future_status::ready;
}

void Writer::reportDropped() {
  write_({.level = Level::Warning,
          .text = std::to_string(dropped_.exchange(0)) + " lines of this log were dropped, as it was not being read",
          .where = Where::current()});
}

}  // namespace kh::log
