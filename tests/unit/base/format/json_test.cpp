#include <nlohmann/json.hpp>

#include "base/format/json.h"
#include "support/catch.h"

using namespace kh;

TEST_CASE("a pointer leads where it does in nlohmann's tree, and values are equal where they are there") {
  const std::string text = R"({"a":[1,{"":null,"b/c":[-2.0,-2]},"x"],"0":{"01":true},"m~n":1.0})";
  const nlohmann::json tree = nlohmann::json::parse(text);
  const JsonDocument document(text);
  const std::vector<std::string> found{"",   "/a",    "/a/0",  "/a/1/",       "/a/2",
                                       "/0", "/0/01", "/m~0n", "/a/1/b~1c/0", "/a/1/b~1c/1"};
  for (const std::string& one : found) {
    CAPTURE(one);
    const nlohmann::json& expected = tree.at(nlohmann::json::json_pointer(one));
    const JsonView view = document.root().at(one).value();
    CHECK(view.dump() == expected.dump());
    for (const std::string& other : found)
      CHECK((view == document.root().at(other).value()) == (expected == tree.at(nlohmann::json::json_pointer(other))));
  }
  for (const char* nowhere : {"a", "/", "/a/3", "/a/01", "/a/+1", "/a/-", "/a/-1", "/a/", "/a/0/0", "/a/1//x", "/~2"})
    CHECK_FALSE(document.root().at(nowhere).has_value());
}

TEST_CASE("a member is found only at its own level, and the last of its name counts") {
  const JsonDocument document(R"({"b":{"inner":1},"list":[{"inner":2},"x"],"a":1,"a":2})");
  const JsonView root = document.root();
  CHECK_FALSE(root["inner"]);
  CHECK_FALSE(root["list"][""]);
  CHECK(root["a"].integer() == 2);
  CHECK(root.keys() == std::vector<std::string>{"a", "b", "list"});
  CHECK(root["list"].texts() == std::vector<std::string>{"", "x"});
  CHECK(root.dump() == R"({"a":2,"b":{"inner":1},"list":[{"inner":2},"x"]})");
}

TEST_CASE("a value of another type reads as empty") {
  const JsonDocument document(R"({"text":"1","number":1,"fraction":1.5,"huge":18446744073709551615,"null":null})");
  const JsonView root = document.root();
  CHECK(root["number"].text().empty());
  for (const char* key : {"text", "fraction", "huge", "null"}) CHECK(root[key].integer() == 0);
  CHECK(root.items().empty());
  CHECK_FALSE(root["null"]);
}

TEST_CASE("text that is not JSON, or is nested beyond what the API server stores, has no root") {
  const auto nested = [](std::size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  for (const char* text : {"", "{", R"({"a":1}x)", "\"\xff\""}) CHECK_FALSE(JsonDocument(text).root());
  CHECK_FALSE(JsonDocument(nested(20000)).root());
  CHECK_FALSE(JsonDocument(R"({"a":[1,)" + nested(1000000) + "]}").root());
  CHECK(JsonDocument(nested(10001)).root() == JsonDocument(nested(10001)).root());
  CHECK(JsonDocument(nested(10001)).root().dump() == nested(10001));
}
