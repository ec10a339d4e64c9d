#include "run/reports/report.h"
#include "run/model/errors.h"
#include "support/builders.h"
#include "support/catch.h"

using namespace kh;
using namespace kh::run;
using namespace kh::testing;

namespace {

Texts errorsOf(const std::string& body) {
  const Expected<Report> report = parseReport(body);
  return report ? report->errors : Texts{"refused: " + report.error()};
}

std::string failureWith(const Texts& errors) {
  return JsonObject().boolean("OK", false).texts("Errors", errors).str();
}

std::string nestedTo(std::size_t depth) {
  return R"({"OK":true,"x":)" + std::string(depth - 1, '[') + std::string(depth - 1, ']') + "}";
}

std::string withContainers(std::size_t count) {
  return R"({"OK":true,"x":)" + jsonList(Texts(count - 2, "{}")) + "}";
}

}  // namespace

TEST_CASE("reports are read as leniently as v2 reads them") {
  const std::map<std::string, Texts> cases = {
      {R"({"OK":true})", {}},
      {R"({"ok":true,"errors":null})", {}},
      {R"({"Ok":true,"Errors":[""," "]})", {}},
      {R"({"OK":true,"more":{"OK":false,"Errors":[1]},"list":["a",null]})", {}},
      {R"({"OK":true,"Errors":["but"]})", {"but"}},
      {R"({"ERRORS":["a","b\n\"c\""],"oK":false})", {"a", "b\n\"c\""}},
      {R"({"Errors":["a"]})", {"a"}},
      {"{\"Errors\":[\"a\xff\"]}", {"a\ufffd"}},
      {R"({"Errors":["\ud83d","\ud83d\ude00","\\ud83d"]})", {"\ufffd", "\U0001F600", "\\ud83d"}},
      {R"({"OK":true,"x":"\")" + std::string(200'000, '[') + R"("})", {}},
      {withContainers(100'000), {}},
      {nestedTo(64), {}}};
  for (const auto& [body, errors] : cases) {
    INFO(body);
    CHECK(errorsOf(body) == errors);
  }
}

TEST_CASE("a report that can never be valid is refused with the reason") {
  const StringMap cases = {{"", "not JSON"},
                           {R"({"OK":true)", "not JSON"},
                           {"[]", "not a JSON object"},
                           {"null", "not a JSON object"},
                           {"{}", "Errors must say why"},
                           {R"({"OK":false,"Errors":[]})", "Errors must say why"},
                           {R"({"OK":false,"Errors":["a",""]})", "empty"},
                           {R"({"OK":"true"})", "true or false"},
                           {R"({"Errors":"a"})", "list of strings"},
                           {R"({"Errors":[["a"]]})", "list of strings"},
                           {R"({"OK":true,"ok":false})", "twice"},
                           {R"({"ok":null,"OK":true})", "twice"},
                           {R"({"OK":true,"Errors":[],"errors":["x"]})", "twice"},
                           {std::string(1'000'000, '['), "limit of 64"},
                           {R"(["\\",)" + std::string(64, '['), "limit of 64"},
                           {withContainers(100'001), "limit of 100,000"},
                           {nestedTo(65), "64"}};
  for (const auto& [body, reason] : cases) {
    INFO(body);
    CHECK_THAT(join(errorsOf(body), ""), mentions("refused: ") && mentions(reason));
  }
}

TEST_CASE("a long failure is cut, says so, and is never refused") {
  for (const Texts& atTheLimit : {Texts(100, "a"), Texts{std::string(4096, 'a')}}) {
    CHECK(errorsOf(failureWith(atTheLimit)) == atTheLimit);
  }
  const std::string wide = join(Texts(3000, "\u20ac"), "");
  for (const Texts& sent : {Texts(101, "a"), Texts{wide}, Texts{"a" + wide}, Texts(30, std::string(4000, 'a'))}) {
    const Texts stored = errorsOf(failureWith(sent));
    CHECK(stored.size() <= 100);
    CHECK(join(stored, "").size() <= 65536);
    CHECK(stored.front().front() == sent.front().front());
    CHECK_THAT(stored.back(), mentions("cut"));
    CHECK(stored.front().size() <= 4096);
    CHECK(validUtf8(stored.front()) == stored.front());
  }
}

TEST_CASE("an execution error can be cut back to its fixed text") {
  for (const Check& check : {makeCheck(), makeJob()}) {
    for (const std::string_view text : {cause::kNeverRan, cause::kImagePull, cause::kPodRefused, cause::kDeleted}) {
      const std::string fixed = executionError(check, text, "");
      CHECK(isExecutionError(fixed));
      CHECK(std::string(withoutDetail(fixed)) == fixed);
      CHECK(std::string(withoutDetail(executionError(check, text, "a: b"))) == fixed);
    }
  }
  CHECK_FALSE(isExecutionError("no such host"));
}

TEST_CASE("whatever is wrong with numbers is counted, and the result stands") {
  const std::map<std::string, std::string> cases = {
      {R"("Metrics":null,"Targets":null)", ""},
      {R"("metrics":{"a":1,"b":"2","c":true,"d":[1],"e":{"f":1},"":1})", R"(,"Metrics":{"a":1},"Dropped":5)"},
      {R"("Metrics":"fast","Targets":[{"OK":true}])", R"(,"Dropped":2)"},
      {R"("Metrics":{"a":NaN,"b":-Infinity,"c":1e999,"d": .5,"e":,"x: nan,":2})",
       R"(,"Metrics":{"d":0.5,"x: nan,":2},"Dropped":4)"},
      {R"("Targets":{"a":{"ok":true},"b":{"Metrics":{"n":1},"OK":false},"c":{"OK":"no"},"d":1})",
       R"(,"Targets":{"b":{"OK":false,"Metrics":{"n":1}},"a":{"OK":true,"Metrics":{}}},"Dropped":2)"},
      {R"("Targets":{"a":{"OK":true,"ok":false}},"Metrics":{"a":1},"metrics":{})", R"(,"Dropped":2)"},
      {R"("more":{"Metrics":{"a":1}},"Dropped":3)", R"(,"Dropped":3)"}};
  for (const auto& [given, kept] : cases) {
    INFO(given);
    const Expected<Report> report = parseReport(R"({"OK":true,)" + given + "}");
    REQUIRE(report);
    CHECK(writeReport(*report) == R"({"OK":true,"Errors":[])" + kept + "}");
  }
}
