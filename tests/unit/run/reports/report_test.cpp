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
