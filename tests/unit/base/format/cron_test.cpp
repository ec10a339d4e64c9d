#include "base/format/cron.h"
#include "support/builders.h"
#include "support/catch.h"

using namespace kh;
using namespace kh::run;
using namespace kh::testing;

TEST_CASE("cron schedules are read as a CronJob reads them") {
  const StringMap next = {{"* * * * *", "2026-01-05T12:01:00Z"},       {"0 12 * * *", "2026-01-06T12:00:00Z"},
                          {"*/15 * * * *", "2026-01-05T12:15:00Z"},    {"5,50 9-17/4 * * *", "2026-01-05T13:05:00Z"},
                          {"0 0 * * SAT,sun", "2026-01-10T00:00:00Z"}, {"0 0 * * 7", "2026-01-11T00:00:00Z"},
                          {"0 0 20 * fri", "2026-01-09T00:00:00Z"},    {"0 0 29 feb *", "2028-02-29T00:00:00Z"},
                          {"0 0 31 2-5 *", "2026-03-31T00:00:00Z"},    {"@monthly", "2026-02-01T00:00:00Z"}};
  for (const auto& [text, time] : next) {
    const Expected<Cron> cron = Cron::parse(text);
    CHECK((cron ? formatTime(cron->next(kNoon)) : cron.error()) == time);
  }
  const StringMap refused = {{"", "five fields"},           {"* * * * * *", "five fields"},
                             {"60 * * * *", "minute"},      {"*/0 * * * *", "minute"},
                             {"1, * * * *", "minute"},      {"* 5-2 * * *", "hour"},
                             {"* * 0 * *", "day of month"}, {"* * * 13 *", "month"},
                             {"* * * * 8", "day of week"},  {"0 0 30 2 *", "never"}};
  for (const auto& [text, cause] : refused) {
    const Expected<Cron> cron = Cron::parse(text);
    CHECK_THAT(cron ? text : cron.error(), mentions(cause));
  }
}

TEST_CASE("a day of month of */1 restricts nothing, so the day of week decides") {
  CHECK(formatTime(Cron::parse("0 0 */1 * fri")->next(kNoon)) == "2026-01-09T00:00:00Z");
}

TEST_CASE("an open step in the day of the week ends on Saturday") {
  CHECK(formatTime(Cron::parse("0 0 * * 1/2")->next(*parseTime("2026-01-09T12:00:00Z"))) == "2026-01-12T00:00:00Z");
}

TEST_CASE("a schedule follows its zone through both changes of the clocks") {
  const auto [text, from, expected] = GENERATE(table<std::string, std::string, Texts>(
      {{"0 9 * * *", "2026-03-28T00:00:00Z", {"2026-03-28T08:00:00Z", "2026-03-29T07:00:00Z"}},
       {"30 2 * * *", "2026-03-28T00:00:00Z", {"2026-03-28T01:30:00Z", "2026-03-30T00:30:00Z"}},
       {"30 2 * * *", "2026-10-24T12:00:00Z", {"2026-10-25T00:30:00Z", "2026-10-25T01:30:00Z", "2026-10-26T01:30:00Z"}},
       {"0 0 1 7 *", "2026-01-01T00:00:00Z", {"2026-06-30T22:00:00Z", "2027-06-30T22:00:00Z"}}}));
  const Cron cron = *Cron::parse(text, *TimeZone::find("Europe/Paris"));
  WallTime time = *parseTime(from);
  for (const std::string& each : expected) CHECK(formatTime(time = cron.next(time)) == each);
  for (const char* name : {"", "Paris", "UTC+2", "+02:00", "/etc/localtime", "Europe/../UTC", "Europe"})
    CHECK(!TimeZone::find(name));
}
