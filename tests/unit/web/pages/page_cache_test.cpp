#include "web/pages/page_cache.h"
#include "support/builders.h"
#include "support/catch.h"
#include "support/virtual_loop.h"
#include "web/pages/status_page.h"

using namespace kh;
using namespace kh::testing;

namespace {

constexpr std::size_t kMiB = std::size_t{1} << 20U;

std::string readAll(const LazyText& text, std::size_t pieceSize) {
  std::string all;
  LazyText::Position position;
  for (std::string piece; !(piece = text.read(position, pieceSize)).empty(); all += piece) {
    REQUIRE(piece.size() <= pieceSize);
  }
  return all;
}

std::string takePiece(http::StreamingBody& body) {
  std::string piece = std::exchange(body.waiting, {});
  body.flow->onOpen();
  return piece;
}

struct Readers : web::Backend {
  VirtualLoop loop;
  web::PageCache pages{loop, *this};
  status::Snapshot shown{.ready = true};
  std::uint64_t changes = 1;
  std::uint64_t replaced = 0;
  int drawings = 0;
  Texts answers;

  [[nodiscard]] web::SnapshotSlices beginSnapshot(const status::Filter& /*filter*/) const override {
    return [this](std::size_t) { return shown; };
  }
  [[nodiscard]] metrics::ReplicaMetrics replicaMetrics() const override { return {}; }
  [[nodiscard]] std::uint64_t revision() const override { return changes; }
  [[nodiscard]] std::uint64_t outlivedBytes() const override { return replaced; }
  [[nodiscard]] std::string unreadiness() const override { return {}; }

  void ask(const std::string& name) {
    const auto prepare = [this, name] {
      ++drawings;
      return [page = name + std::to_string(changes)](const status::Snapshot&) {
        LazyText text;
        text.held() = page;
        return text;
      };
    };
    pages.serve(name, {.prepare = prepare},
                [this](const http::Response& response) { answers.emplace_back(trim(*response.body)); });
  }
  void addFailure(const std::string& name, const std::string& error) {
    run::Check check = makeCheck();
    check.meta.key.name = name;
    shown.rows.push_back({.check = shared(check),
                          .stored = shared(reported(claimed(check), kNoon, {error})),
                          .state = status::CheckState::Failing,
                          .listed = true,
                          .showsStoredErrors = true});
  }
  std::shared_ptr<http::StreamingBody> openStatusPage() {
    std::shared_ptr<http::StreamingBody> body;
    pages.serve("/", {.prepare = [] { return web::drawStatusPage; }},
                [&](const http::Response& response) { body = response.stream; });
    loop.advance(0s);
    REQUIRE(body);
    return body;
  }
};

}  // namespace

TEST_CASE("a lazy text reads as the held one, in pieces of any size") {
  LazyText text(GENERATE(0, 3 * kMiB));
  for (const std::string_view part : {"one", "", "", "three"}) {
    text.appendBulky([part] { return std::string(part); });
    text.held() += part.empty() ? "" : ", ";
  }
  for (std::size_t size = 1; size < 14; ++size) CHECK(readAll(text, size) == "one, three, ");
}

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

TEST_CASE_METHOD(Readers, "a long page is written piece by piece, from the moment that it was asked for") {
  const std::string error = "\"\n" + std::string(65000, 'x');
  for (int check = 0; check < 50; ++check) addFailure("c" + std::to_string(check), error);
  const auto body = openStatusPage();
  shown.rows.clear();
  SECTION("it is whole") {
    std::string text;
    while (!body->ended) {
      REQUIRE(body->waiting.size() < kMiB);
      text += takePiece(*body);
    }
    const JsonDocument page(text);
    CHECK(page.root()["Errors"].items().size() == 50);
    CHECK(page.root()["CheckDetails"]["team/c49"]["Errors"].items().at(0).text() == error);
    CHECK_FALSE(body->cut);
  }
  SECTION("a reader that keeps too many replaced results in memory is cut off") {
    replaced = 49 * kMiB;
    loop.advance(1s);
    takePiece(*body);
    CHECK(body->cut);
  }
}
