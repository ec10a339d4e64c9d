#include <random>

#include "base/format/time.h"
#include "support/catch.h"

using namespace kh;

TEST_CASE("durations are read as Go reads them") {
  const std::vector<std::pair<std::string, Duration>> cases = {{"0", 0s},
                                                               {"-0", 0s},
                                                               {"+5s", 5s},
                                                               {"1h30m", 90min},
                                                               {"1.5h", 90min},
                                                               {".5s", 500ms},
                                                               {"5.s", 5s},
                                                               {"-250ms", -250ms},
                                                               {"3us2\u00b5s1\u03bcs", 6us},
                                                               {"1.004s", 1004ms},
                                                               {"0.3333333333333333333h", 20min},
                                                               {"0.100000000000000000000h", 6min},
                                                               {"9223372036854775807ns", Duration::max()},
                                                               {"9223372036s854ms775us807ns", Duration::max()},
                                                               {"-9223372036854775808ns", Duration::min()}};
  for (const auto& [text, duration] : cases) {
    CAPTURE(text);
    CHECK(parseDuration(text) == duration);
  }
  for (const std::string text : {"",
                                 "3",
                                 "00",
                                 "-",
                                 "s",
                                 ".",
                                 ".s",
                                 "3d",
                                 "1 s",
                                 " 1s",
                                 "1S",
                                 "1h-5m",
                                 "-+1s",
                                 "1.2.3s",
                                 "1e3s",
                                 "3000000h",
                                 "9223372036854775808ns",
                                 "9223372036854775.808us",
                                 "-9223372036854775809ns",
                                 "18446744073709551617ns",
                                 "-9223372036854775808ns9223372036854775808ns"}) {
    CAPTURE(text);
    CHECK_FALSE(parseDuration(text));
  }
}

TEST_CASE("durations are written as Go writes them") {
  for (const std::string text : {"0s", "1ns", "1.1\u00b5s", "2.2ms", "3.3s", "1m0s", "4m5.001s", "1h0m0s", "-1.5s",
                                 "8m0.000000001s", "2562047h47m16.854775807s", "-2562047h47m16.854775808s"}) {
    CHECK(formatDuration(parseDuration(text).value()) == text);
  }
  std::mt19937_64 random(1);
  for (unsigned shift = 0; shift < 64; ++shift) {
    const Duration duration(static_cast<std::int64_t>(random() >> shift));
    CHECK(parseDuration(formatDuration(duration)) == duration);
  }
}

TEST_CASE("times follow RFC 3339") {
  const WallTime reference(1136214245s);
  CHECK(parseTime("2006-01-02T15:04:05Z") == reference);
  CHECK(parseTime("2006-01-02t08:04:05.5-07:00") == reference + 500ms);
  CHECK(parseTime("2006-01-02T20:34:05.123999999999+05:30") == reference + 123ms);
  CHECK(parseTime("2006-01-02T22:04:05+0700") == reference);
  CHECK(parseTime("2006-01-02T15:04:60Z") == reference + 54s);
  CHECK(formatHttpDate(reference) == "Mon, 02 Jan 2006 15:04:05 GMT");
  CHECK(parseHttpDate(formatHttpDate(reference)) == reference);
  CHECK(formatTime(reference + 999ms) == "2006-01-02T15:04:05Z");
  CHECK(formatTime(WallTime(-1ms)) == "1969-12-31T23:59:59Z");
  CHECK(formatTime(parseTime("0001-01-01T00:00:00Z").value()) == "0001-01-01T00:00:00Z");
  CHECK(formatTime(WallTime::max()) == "9999-12-31T23:59:59Z");
  CHECK(formatTime(WallTime::min()) == "0000-01-01T00:00:00Z");
  for (const std::string text :
       {"", "2006-01-02", "2006-01-02T15:04:05", "2006-02-29T15:04:05Z", "2006-13-02T15:04:05Z", "2006-01-02T24:00:00Z",
        "2006-01-02T15:04:05.Z", "2006-01-02T15:04:05Z "}) {
    CAPTURE(text);
    CHECK_FALSE(parseTime(text));
  }
}
