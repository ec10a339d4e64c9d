#include "base/asio_loop.h"

#include <openssl/rand.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <map>
#include <optional>
#include <stdexcept>
#include <utility>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>

namespace kh {
namespace {

namespace asio = boost::asio;

/// As good as never, and far from overflowing the clock.
constexpr Duration longestDelay = std::chrono::years(100);
/// After this many tasks the sockets get a turn.
constexpr int tasksPerTurn = 64;

/// Every timer of the loop, behind one of Asio's.
class Timers : public Pinned, public std::enable_shared_from_this<Timers> {
 public:
  explicit Timers(asio::io_context& context) : context_(context), alarm_(context) {}

  Handle add(MonoTime due, std::function<void()> task) {
    const Key key{due, nextSerial_++};
    tasks_.emplace(key, std::move(task));
    setAlarm();
    return Handle([weak = weak_from_this(), key] {
      if (const auto self = weak.lock()) self->remove(key);
    });
  }

  void clear() {
    while (!tasks_.empty()) remove(tasks_.begin()->first);
  }

 private:
  using Key = std::pair<MonoTime, std::uint64_t>;

  /// The task dies only once it is out of the map, because it may own the handles of others.
  void remove(Key key) { const auto removed = tasks_.extract(key); }

  void setAlarm() {
    if (tasks_.empty()) return;
    const MonoTime due = tasks_.begin()->first.first;
    if (due >= alarmTime_) return;
    alarmTime_ = due;
    alarm_.expires_at(due);
    alarm_.async_wait([this](const boost::system::error_code& cancelled) {
      if (!cancelled) runDue();
    });
  }

  void runDue() {
    // No task is due before this, so those added meanwhile leave the alarm alone.
    alarmTime_ = MonoTime::min();
    const Handle resetAlarm([this] {
      alarmTime_ = MonoTime::max();
      setAlarm();
    });
    const Key end{std::chrono::steady_clock::now(), nextSerial_};
    for (int count = 0; count < tasksPerTurn && !context_.stopped(); ++count) {
      if (tasks_.empty() || tasks_.begin()->first >= end) break;
      tasks_.extract(tasks_.begin()).mapped()();
    }
  }

  asio::io_context& context_;
  asio::steady_timer alarm_;
  MonoTime alarmTime_ = MonoTime::max();
  std::map<Key, std::function<void()>> tasks_;
  std::uint64_t nextSerial_ = 0;
};

void awaitSignals(asio::signal_set& signals, const std::function<void()>& handler) {
  signals.async_wait([&signals, &handler](const boost::system::error_code& cancelled, int /*signal*/) {
    if (cancelled) return;
    awaitSignals(signals, handler);
    if (const auto current = handler) current();
  });
}

}  // namespace

struct AsioLoop::Parts {
  asio::io_context context{1};
  std::shared_ptr<Timers> timers = std::make_shared<Timers>(context);
  std::optional<asio::signal_set> signals;
  std::function<void()> onTermination;
  std::array<std::uint64_t, 32> randomWords{};
  std::size_t randomWordsLeft = 0;
};

AsioLoop::AsioLoop() : parts_(std::make_unique<Parts>()) {
  // A reader that has gone, of a socket or of the log, must not end the process.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
}

AsioLoop::~AsioLoop() {
  // First, while post() still works: work on other threads is owned by its deadline, and stops posting as that dies.
  parts_->timers->clear();
}

WallTime AsioLoop::wall() const {
  return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
}

MonoTime AsioLoop::mono() const {
  return std::chrono::steady_clock::now();
}

std::uint64_t AsioLoop::random() {
  auto& words = parts_->randomWords;
  if (parts_->randomWordsLeft == 0) {
    if (RAND_bytes(reinterpret_cast<unsigned char*>(words.data()), sizeof words) != 1) {
      throw std::runtime_error("the system has no source of random numbers");
    }
    parts_->randomWordsLeft = words.size();
  }
  return words.at(--parts_->randomWordsLeft);
}

Handle AsioLoop::after(Duration delay, std::function<void()> task) {
  return parts_->timers->add(mono() + std::clamp(delay, Duration::zero(), longestDelay), std::move(task));
}

void AsioLoop::post(std::function<void()> task) {
  asio::post(parts_->context, std::move(task));
}

void AsioLoop::onTermination(std::function<void()> handler) {
  parts_->onTermination = std::move(handler);
  if (!parts_->signals) awaitSignals(parts_->signals.emplace(parts_->context, SIGTERM, SIGINT), parts_->onTermination);
}

void AsioLoop::run() {
  const Handle allowAnotherRun([this] { parts_->context.restart(); });
  const auto keepRunning = asio::make_work_guard(parts_->context);
  parts_->context.run();
}

void AsioLoop::stop() {
  parts_->context.stop();
}

asio::io_context& AsioLoop::context() {
  return parts_->context;
}

}  // namespace kh
