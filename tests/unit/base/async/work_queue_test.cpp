#include "base/async/work_queue.h"
#include "support/catch.h"
#include "support/virtual_loop.h"

using namespace kh;
using namespace kh::testing;

TEST_CASE("a work queue runs 16 of a namespace at a time, and a new list replaces those not begun") {
  VirtualLoop loop;
  std::string begun;
  const auto named = [&](std::string_view names) {
    std::deque<WorkQueue::Item> list;
    for (const char name : names) {
      const auto begin = [&, name](std::function<void()> done) {
        begun += name;
        return loop.after(1s, std::move(done));
      };
      list.push_back({.ns = name == '1' ? "other" : "team", .id = {name}, .begin = begin});
    }
    return list;
  };
  std::optional<WorkQueue> queue(std::in_place);
  queue->assign(named("abcdefghijklmnopqr"));
  queue->assign(named("bwcx1"));
  CHECK(begun == "abcdefghijklmnop1");
  const bool dropped = GENERATE(false, true);
  if (dropped) queue.reset();
  loop.advance(1min);
  CHECK(begun.substr(17) == (dropped ? "" : "wx"));
}
