#include "web/pages/page_cache.h"
#include "support/builders.h"
#include "support/catch.h"
#include "support/virtual_loop.h"

using namespace kh;
using namespace kh::testing;

namespace {

struct Readers : web::Backend {
  VirtualLoop loop;
  web::PageCache pages{loop, *this};
  status::Snapshot shown{.ready = true};
  std::uint64_t changes = 1;
  int drawings = 0;
  Texts answers;

  [[nodiscard]] status::Snapshot snapshot(const status::Filter& /*filter*/) const override { return shown; }
  [[nodiscard]] metrics::ReplicaMetrics replicaMetrics() const override { return {}; }
  [[nodiscard]] std::uint64_t revision() const override { return changes; }
  [[nodiscard]] std::string unreadiness() const override { return {}; }

  void ask(const std::string& name) {
    const auto prepare = [this, name] {
      ++drawings;
      return [page = name + std::to_string(changes)](const status::Snapshot&) { return page; };
    };
    pages.serve(name, {.prepare = prepare},
                [this](const http::Response& response) { answers.emplace_back(trim(*response.body)); });
  }
};

}  // namespace

TEST_CASE_METHOD(Readers, "one drawing serves many readers, but never outlives a change") {
  ask("a");
  ask("a");
  ++changes;
  ask("a");
  ask("b");
  ask("a");
  loop.advance(0s);
  CHECK(answers == Texts{"a1", "a1", "a2", "a2", "b2"});
  CHECK(drawings == 3);
  loop.advance(1s);
  ask("a");
  CHECK(drawings == 4);
}

TEST_CASE_METHOD(Readers, "readers beyond the limit are refused at once, and the rest are answered") {
  for (int page = 0; page < 600; ++page) ask(std::to_string(page));
  CHECK_THAT(answers.back(), mentions("limit of 512"));
  loop.advance(1s);
  CHECK(answers.size() == 600);
}
