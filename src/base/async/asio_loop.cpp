#include "base/async/asio_loop.h"

#include <openssl/rand.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <map>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <utility>

#include <openssl/ssl.h>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>

// This header comes last, as it needs <utility> and defines a macro named U.
#include <pplx/threadpool.h>

#include "base/async/signal.h"

namespace kh {
namespace {

namespace asio = boost::asio;
using Clock = std::chrono::steady_clock;

/// Longer delays are cut to this, so that they cannot overflow the clock.
constexpr Duration kLongestDelay = std::chrono::years(100);
/// How much of each sort of work one turn of the loop does. Posted tasks get little, as any client can cause them.
constexpr int kStepsPerTurn = 1024;
constexpr std::uint64_t kStepsBetweenNotices = 64;
constexpr int kTimersPerTurn = 64;
constexpr int kPostedPerTurn = 8;

/// Every timer of the loop, behind one Asio timer that only ends the loop's sleep.
class Timers : public Immovable, public std::enable_shared_from_this<Timers> {
 public:
  explicit Timers(asio::io_context& context) : context_(context), alarm_(context) {}

  Handle add(MonoTime due, std::function<void()> task) {
    const Key key{due, nextSerial_++};
    tasks_.emplace(key, std::move(task));
    return Handle([weak = weak_from_this(), key] {
      if (const auto self = weak.lock()) self->remove(key);
    });
  }

  void clear() {
    while (!tasks_.empty()) remove(tasks_.begin()->first);
    alarm_.cancel();
  }

  void runDue() {
    for (int count = 0; count < kTimersPerTurn && !context_.stopped() && firstDue() <= Clock::now(); ++count) {
      tasks_.extract(tasks_.begin()).mapped()();
    }
  }

  /// False if a task is due already, so that the loop must not sleep.
  bool setAlarm() {
    const MonoTime now = Clock::now();
    const MonoTime due = firstDue();
    if (due <= now) return false;
    // Setting the alarm is a system call, so an alarm that rings too early is left alone.
    if (due < alarm_.expiry() || alarm_.expiry() <= now) {
      alarm_.expires_at(due);
      alarm_.async_wait([](const boost::system::error_code& /*cancelled*/) {});
    }
    return true;
  }

 private:
  using Key = std::pair<MonoTime, std::uint64_t>;

  [[nodiscard]] MonoTime firstDue() const { return tasks_.empty() ? MonoTime::max() : tasks_.begin()->first.first; }

  /// The task dies only once it is out of the map, because it may own the handles of others.
  void remove(Key key) { const auto removed = tasks_.extract(key); }

  asio::io_context& context_;
  asio::steady_timer alarm_;
  std::map<Key, std::function<void()>> tasks_;
  std::uint64_t nextSerial_ = 0;
};

/// cpprestsdk's io_context. The library gets no threads of its own, as the loop runs this context.
asio::io_context& restContext() {
  static asio::io_context& context = []() -> asio::io_context& {
    // In this order, the library's connections are closed at exit before OpenSSL is torn down.
    OPENSSL_init_ssl(0, nullptr);
    crossplat::threadpool::initialize_with_threads(0);
    return crossplat::threadpool::shared_instance().service();
  }();
  return context;
}

void awaitSignals(const std::shared_ptr<asio::signal_set>& signals, const std::function<void()>& handler) {
  signals->async_wait([weak = std::weak_ptr(signals), &handler](const boost::system::error_code& cancelled, int) {
    const auto alive = weak.lock();
    if (cancelled || !alive) return;
    awaitSignals(alive, handler);
    if (const auto current = handler) current();
  });
}

}  // namespace

struct AsioLoop::Parts {
  /// A request is dozens of small steps in the context. They are taken together, so that each need not wait a turn.
  void takeSteps() {
    int count = 0;
    while (count++ < kStepsPerTurn && context.poll_one() > 0) noteStep();
  }

  void noteStep() {
    if (++steps % kStepsBetweenNotices == 0) stepsTaken.emit();
  }

  void runPosted() {
    for (int count = 0; count < kPostedPerTurn && !context.stopped() && !posted.empty(); ++count) {
      const std::function<void()> task = std::move(posted.front());
      posted.pop_front();
      task();
    }
  }

  asio::io_context& context = restContext();
  std::thread::id thread = std::this_thread::get_id();
  std::uint64_t steps = 0;
  std::deque<std::function<void()>> posted;
  std::shared_ptr<Timers> timers = std::make_shared<Timers>(context);
  std::shared_ptr<asio::signal_set> signals;
  std::function<void()> onTermination;
  Signal<> stepsTaken;
};

AsioLoop::AsioLoop() : parts_(std::make_unique<Parts>()) {
  // A reader that has gone, of a socket or of the log, must not end the process.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
}

AsioLoop::~AsioLoop() {  // NOLINT(bugprone-exception-escape): handlers of cancelled work do not throw
  // Timers go first, while post() still works. They own the work on other threads, which stops posting as they die.
  parts_->timers->clear();
  parts_->signals.reset();
  // The context outlives us, so whatever was cancelled must unwind now. Posted tasks are dropped.
  do {
    parts_->posted.clear();
    parts_->context.restart();
  } while (parts_->context.poll() > 0);
}

WallTime AsioLoop::wall() const {
  return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
}

MonoTime AsioLoop::mono() const {
  return Clock::now();
}

std::uint64_t AsioLoop::random() {
  std::uint64_t word = 0;
  if (RAND_bytes(reinterpret_cast<unsigned char*>(&word), sizeof word) != 1) {
    throw std::runtime_error("the system has no source of random numbers");
  }
  return word;
}

Handle AsioLoop::after(Duration delay, std::function<void()> task) {
  return parts_->timers->add(mono() + std::clamp(delay, Duration::zero(), kLongestDelay), std::move(task));
}

void AsioLoop::post(std::function<void()> task) {
  if (std::this_thread::get_id() == parts_->thread) {
    parts_->posted.push_back(std::move(task));
  } else {
    asio::post(parts_->context, [this, task = std::move(task)]() mutable { post(std::move(task)); });
  }
}

Handle AsioLoop::offload(const std::function<void()>& work, std::function<void()> done) {
  struct Return {
    std::mutex mutex;
    /// Null once the handle has been dropped.
    Loop* loop = nullptr;
  };
  const auto way = std::make_shared<Return>();
  way->loop = this;
  auto callback = std::make_shared<std::function<void()>>(std::move(done));
  std::thread([work, way, wanted = std::weak_ptr(callback)] {
    work();
    const std::scoped_lock lock(way->mutex);
    if (way->loop == nullptr) return;
    way->loop->post([wanted] {
      if (const auto alive = wanted.lock()) (*alive)();
    });
  }).detach();
  return Handle([way, callback] {
    const std::scoped_lock lock(way->mutex);
    way->loop = nullptr;
  });
}

void AsioLoop::onTermination(std::function<void()> handler) {
  parts_->onTermination = std::move(handler);
  if (parts_->signals) return;
  parts_->signals = std::make_shared<asio::signal_set>(parts_->context, SIGTERM, SIGINT);
  // A terminal that closes ends us too, unless we were started by nohup.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) parts_->signals->add(SIGHUP);
  awaitSignals(parts_->signals, parts_->onTermination);
}

Handle AsioLoop::onSteps(std::function<void()> listener) {
  return parts_->stepsTaken.listen(std::move(listener));
}

void AsioLoop::run() {
  const Handle allowAnotherRun([this] { parts_->context.restart(); });
  const auto keepRunning = asio::make_work_guard(parts_->context);
  while (!parts_->context.stopped()) {
    parts_->takeSteps();
    parts_->runPosted();
    parts_->timers->runDue();
    if (parts_->posted.empty() && parts_->timers->setAlarm() && parts_->context.run_one() > 0) parts_->noteStep();
  }
}

void AsioLoop::stop() {
  parts_->context.stop();
}

asio::io_context& AsioLoop::context() {
  return parts_->context;
}

}  // namespace kh
