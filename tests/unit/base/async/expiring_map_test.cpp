#include "base/async/expiring_map.h"
#include "support/catch.h"
#include "support/virtual_loop.h"

using namespace kh;
using namespace kh::testing;

TEST_CASE("a recent member is forgotten some time after it was last added") {
  VirtualLoop loop;
  ExpiringMap<int> recent(loop, 1min);
  recent.add(1);
  recent.add(2);
  loop.advance(1min);
  recent.add(2);
  CHECK(recent.contains(1));
  loop.advance(1ms);
  CHECK(!recent.contains(1));
  CHECK(recent.contains(2));
  CHECK(!recent.contains(3));
}
