#include "masterCalculation/alphabetical.h"
#include "support/builders.h"
#include "support/catch.h"

using namespace kh;
using namespace kh::run;
using namespace kh::testing;

namespace {

master::Replica replica(const std::string& name, const std::string& condition = "ready") {
  return {.meta = {.key = {.name = name}, .deleting = condition == "terminating"},
          .running = condition != "pending",
          .unready = condition == "unready"};
}

}  // namespace

TEST_CASE("the master is the first Running pod, bytewise, that is ready and not terminating") {
  CHECK(master::sortRunningPods({replica("kh-9"), replica("kh-a"), replica("kh-10")}).eligible ==
        Texts{"kh-10", "kh-9", "kh-a"});
  const master::Ranking ranking = master::sortRunningPods(
      {replica("a", "pending"), replica("b", "terminating"), replica("c", "unready"), replica("d")});
  CHECK(ranking.first() == "d");
  CHECK(ranking.passedOver == Texts{"b, which is terminating", "c, which is not ready"});
  CHECK(master::sortRunningPods({replica("a", "terminating"), replica("c", "unready"), replica("b", "unready")})
            .first() == "b");
  CHECK(master::sortRunningPods({replica("a", "terminating"), replica("b", "pending")}).first().empty());
  CHECK(master::sameName("KH-0", "kh-0"));
  CHECK_FALSE(master::sameName("kh-0", "kh-00"));
}
