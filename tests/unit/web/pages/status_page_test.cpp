#include "web/pages/status_page.h"
#include "support/builders.h"
#include "support/catch.h"
#include "support/shown_check.h"

using namespace kh;
using namespace kh::run;
using namespace kh::testing;

TEST_CASE_METHOD(Page, "the status page has v2's keys, order and indentation") {
  state = reported(state, kNoon + 2500ms, {"no \"such\"\nhost"});
  snapshot.metadata["cluster"] = "east";
  show(check);
  CHECK(std::string(trim(web::drawStatusPage(snapshot))) == R"({
  "OK": false,
  "Errors": [
    "no \"such\"\nhost"
  ],
  "CheckDetails": {
    "team/dns": {
      "OK": false,
      "Errors": [
        "no \"such\"\nhost"
      ],
      "RunDuration": "2s",
      "Namespace": "team",
      "Node": "node-a",
      "LastRun": "2026-01-05T12:00:02Z",
      "AuthoritativePod": "kh-0",
      "uuid": "11111111-0000-4000-8000-000000000000"
    }
  },
  "JobDetails": {},
  "CurrentMaster": "kh-0",
  "Metadata": {
    "cluster": "east"
  }
})");
}

TEST_CASE_METHOD(Page, "the page is OK once the caches are filled, unless an error says anything") {
  const Check job = makeJob();
  show(check);

  state = reported(state, kNoon, {" "});
  show(job);
  const JsonDocument page(web::drawStatusPage(snapshot));
  CHECK(page.root()["OK"].isTrue());
  CHECK(page.root()["Errors"].dump() == "[]");
  CHECK(page.root()["CheckDetails"].dump() == "{}");
  CHECK(page.root()["JobDetails"]["team/dns"]);
  CHECK(page.root()["Metadata"].dump() == "{}");
  SECTION("not filled") {
    snapshot.ready = false;
  }
  SECTION("no master") {
    snapshot.problems = {"no master"};
  }
  CHECK_FALSE(snapshot.ok());
}

TEST_CASE_METHOD(Page, "details are sorted by their whole key, as v2 sorts them") {
  state = reported(state, kNoon);
  Check other = check;
  other.meta.key.ns = "team-a";
  show(check);
  show(other);
  std::ranges::sort(snapshot.rows, {}, [](const status::CheckStatus& row) { return row.check->meta.key; });
  const std::string page = web::drawStatusPage(snapshot);
  CHECK(page.find("team-a/dns") < page.find("team/dns"));
}
