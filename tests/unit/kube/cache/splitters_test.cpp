#include "kube/cache/splitters.h"
#include "support/builders.h"
#include "support/catch.h"

using namespace kh;
using namespace kh::kube;
using namespace kh::testing;

namespace {

/// What comes out when the text arrives in three parts.
template <typename Splitter>
Texts split(Splitter& splitter, std::string_view text, std::size_t first, std::size_t second) {
  Texts pieces;
  for (const auto part : {text.substr(0, first), text.substr(first, second - first), text.substr(second)}) {
    splitter.feed(part, [&](std::string_view piece) { pieces.emplace_back(piece); });
  }
  return pieces;
}

}  // namespace

TEST_CASE("a watch is cut into the same lines wherever its chunks end") {
  const std::string text = "{\"a\":\"\\n\u00e9\"}\n\n{\"b\":2}\n{\"unfinished\"";
  const Texts lines = {"{\"a\":\"\\n\u00e9\"}", "", "{\"b\":2}"};
  for (std::size_t first = 0; first <= text.size(); ++first) {
    for (std::size_t second = first; second <= text.size(); ++second) {
      LineSplitter splitter;
      REQUIRE(split(splitter, text, first, second) == lines);
    }
  }
}

TEST_CASE("a list is cut into the same items wherever its chunks end") {
  const Texts items = {R"({"a":"}]\"{[","b":[{},[1]]})", R"({"c":"\\"})", "{}"};
  const std::string text = R"({"kind":"[{","items":[ )" + join(items, ",\n") + R"(],"metadata":{"continue":"]"}})";
  for (std::size_t first = 0; first <= text.size(); ++first) {
    for (std::size_t second = first; second <= text.size(); ++second) {
      ItemSplitter splitter;
      REQUIRE(split(splitter, text, first, second) == items);
      REQUIRE(splitter.envelope() == R"({"kind":"[{","items":[],"metadata":{"continue":"]"}})");
    }
  }
}

TEST_CASE("a piece that never ends is refused") {
  const std::string endless = R"({"items":[{"a":")" + std::string(kLongestPiece, 'x');
  const OnPiece unexpected = [](std::string_view) { FAIL("nothing is complete"); };
  CHECK_FALSE(LineSplitter().feed(endless, unexpected));
  CHECK_FALSE(ItemSplitter().feed(endless, unexpected));
}
