#include <algorithm>
#include <csignal>
#include <set>
#include <thread>
#include <vector>

#include "base/async/asio_loop.h"
#include "support/catch.h"
#include "support/loopback.h"

using namespace kh;

namespace {

using test::runUntil;

}  // namespace

TEST_CASE("timers run by time, and in order of creation") {
  AsioLoop loop;
  std::vector<int> order;
  std::vector<Handle> timers;
  timers.reserve(20001);
  const MonoTime start = loop.mono();
  for (int i = 0; i < 20000; ++i) timers.push_back(loop.after(0s, [&order, i] { order.push_back(i); }));
  timers.push_back(loop.after(20ms, [&] { loop.stop(); }));
  CHECK(order.empty());
  loop.run();
  CHECK(order.size() == 20000);
  CHECK(std::ranges::is_sorted(order));
  CHECK(loop.mono() - start >= 20ms);
}

TEST_CASE("the longest delay never comes, and a negative one comes at once") {
  AsioLoop loop;
  bool overflowed = false;
  const Handle never = loop.after(Duration::max(), [&] { overflowed = true; });
  const Handle past = loop.after(Duration::min(), [&] { loop.stop(); });
  loop.run();
  CHECK_FALSE(overflowed);
}

TEST_CASE("a timer can be dropped from its own task, from another, and after the loop") {
  Handle outlives;
  AsioLoop loop;
  std::string ran;
  Handle second;
  Handle first = loop.after(0s, [&, text = std::string(100, 'a')] {
    first = {};
    second = {};
    ran += text;
  });
  second = loop.after(0s, [&] { ran += "dropped"; });
  const Handle last = loop.after(0s, [&] { loop.stop(); });
  outlives = loop.after(1h, [owned = std::make_shared<Handle>(loop.after(2h, [] {}))] {});
  loop.run();
  CHECK(ran == std::string(100, 'a'));
}

TEST_CASE("an endless chain of timers does not keep out signals or other threads") {
  AsioLoop loop;
  Handle next;
  const std::function<void()> again = [&] { next = loop.after(0s, again); };
  again();
  int signals = 0;
  loop.onTermination([&] { ++signals; });
  const std::jthread other([&] { loop.post([] { CHECK(std::raise(SIGTERM) == 0); }); });
  runUntil(loop, [&] { return signals == 1; });
  CHECK(std::raise(SIGPIPE) == 0);
  CHECK(std::raise(SIGINT) == 0);
  runUntil(loop, [&] { return signals == 2; });
}

TEST_CASE("what was posted to a loop does not run once it is gone, though the next loop has the same context") {
  bool ran = false;
  {
    AsioLoop first;
    first.post([&] { ran = true; });
    const std::jthread other([&] { first.post([&] { ran = true; }); });
  }
  AsioLoop second;
  const Handle stop = second.after(0s, [&] { second.stop(); });
  second.run();
  CHECK_FALSE(ran);
}

TEST_CASE("random numbers do not repeat") {
  std::set<std::uint64_t> seen{AsioLoop().random()};
  AsioLoop loop;
  for (int i = 1; i < 1000; ++i) seen.insert(loop.random());
  CHECK(seen.size() == 1000);
}
