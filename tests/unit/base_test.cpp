#include <random>
#include <vector>

#include "base/files.h"
#include "base/log.h"
#include "base/text.h"
#include "base/time.h"
#include "base/yaml.h"
#include "support/scratch.h"
#include "unit/catch.h"

using namespace kh;
using namespace kh::testing;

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
  CHECK(formatTime(reference + 999ms) == "2006-01-02T15:04:05Z");
  CHECK(formatTime(WallTime(-1ms)) == "1969-12-31T23:59:59Z");
  CHECK(formatTime(parseTime("0001-01-01T00:00:00Z").value()) == "0001-01-01T00:00:00Z");
  CHECK(formatTime(WallTime::max()) == "9999-12-31T23:59:59Z");
  CHECK(formatTime(WallTime::min()) == "0000-01-01T00:00:00Z");
  for (const std::string text :
       {"", "2006-01-02", "2006-01-02T15:04:05", "2006-02-29T15:04:05Z", "2006-13-02T15:04:05Z", "2006-01-02T24:00:00Z",
        "2006-01-02T15:04:60Z", "2006-01-02T15:04:05.Z", "2006-01-02T15:04:05+0700", "2006-01-02T15:04:05Z "}) {
    CAPTURE(text);
    CHECK_FALSE(parseTime(text));
  }
}

TEST_CASE("broken UTF-8 is replaced byte by byte, and cuts spare characters") {
  const std::string good = "a\u00e9\u20ac\U0001F600";
  CHECK(validUtf8(good) == good);
  for (const std::string bad : {"\x80", "\xC0\xAF", "\xE0\x80\x80", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xE2\x82"}) {
    CHECK(validUtf8(bad) == join(std::vector<std::string>(bad.size(), "\uFFFD"), ""));
  }
  const std::vector<std::size_t> kept = {0, 1, 1, 3, 3, 3, 6, 6, 6, 6, 10, 10};
  for (std::size_t bytes = 0; bytes < kept.size(); ++bytes) CHECK(cutUtf8(good, bytes).size() == kept[bytes]);
}

TEST_CASE("text is escaped for JSON and for messages") {
  std::string out = "[";
  appendJsonString(out, std::string("a\"\\\n\x01\u00e9\xFF") + '\0');
  CHECK(out == "[\"a\\\"\\\\\\n\\u0001\u00e9\uFFFD\\u0000\"");
  CHECK(quote("") == "\"\"");
  CHECK(quote(std::string(999, 'x')) == '"' + std::string(256, 'x') + "\"...");
}

TEST_CASE("lists, numbers and booleans") {
  CHECK(join(splitList(" a, b c ,,\td,"), "|") == "a|b c|d");
  CHECK(join({"", "a", ""}, ",") == ",a,");
  CHECK(isBlank(" \r\n"));
  CHECK(parseInteger("-12") == -12);
  CHECK(parseInteger("+12") == 12);
  for (const auto* text : {"", "+", "+-1", " 1", "1.0", "0x1", "9223372036854775808"}) CHECK_FALSE(parseInteger(text));
  for (const auto* text : {"TRUE", "t", "1", "Yes", "on"}) CHECK(parseBoolean(text) == true);
  for (const auto* text : {"False", "F", "0", "n", "OFF"}) CHECK(parseBoolean(text) == false);
  CHECK_FALSE(parseBoolean("2").has_value());
}

TEST_CASE("encodings") {
  CHECK(percentEncode("a-._~ /+\u00e9") == "a-._~%20%2F%2B%C3%A9");
  CHECK(percentDecode("a+b%2b%2F%zz%-1%4") == "a+b+/%zz%-1%4");
  const StringMap pairs = {{"", ""}, {"f", "Zg=="}, {"fo", "Zm8="}, {"foo", "Zm9v"}, {"\xFB\xFF", "+/8="}};
  for (const auto& [bytes, digits] : pairs) {
    CHECK(base64Encode(bytes) == digits);
    CHECK(base64Decode(" " + digits + "\r\n") == bytes);
  }
  for (const auto* text : {"Zg", "Z===", "====", "Zg==Zg==", "Zm-v"}) CHECK_FALSE(base64Decode(text));
  CHECK(shortHash("abc") == "ba7816bf8f01cfea");
}

TEST_CASE("the log keeps to its level and to one line") {
  std::vector<std::string> lines;
  log::redirect([&](log::Level, std::string_view line) { lines.emplace_back(line); });
  log::setLevel(log::parseLevel("ERROR").value());
  log::warning("hidden");
  log::error("a\nforged \x1B[0m \"line\"");
  log::always(log::Level::Info, "shown");
  log::setLevel(log::Level::Info);
  log::redirect(nullptr);
  CHECK(lines == std::vector<std::string>{R"(a\nforged \u001b[0m "line")", "shown"});
  CHECK_FALSE(log::parseLevel("loud"));
}

TEST_CASE("reading a file names the path and the cause") {
  Scratch folder;
  const std::string path = folder.write("file", std::string(5000, 'x'));
  CHECK(valueOf(readFile(path, 5000)).size() == 5000);
  CHECK_THAT(errorOf(readFile(path, 4999)), mentions(path) && mentions("larger than 4999"));
  CHECK_THAT(errorOf(readFile(folder.path("none"), 9)), mentions("No such file"));
  CHECK_THAT(errorOf(readFile(folder.path(""), 9)), mentions("directory"));
}

TEST_CASE("YAML merges prefer a map's own keys, then earlier sources") {
  const auto documents = valueOf(yaml::parse("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {x: 0, <<: [*a, *b]}"));
  const yaml::Node& merged = (*documents.at(0))["c"];
  CHECK(merged["x"].text + merged["y"].text + merged["z"].text == "012");
  CHECK(merged["none"]["deeper"].kind == yaml::Node::Kind::Null);
}

TEST_CASE("YAML that would exhaust time, memory or the stack is refused") {
  std::string lists = "k0: &k0 [x, x]\n";
  std::string merges = "k0: &k0 {x: y}\n";
  for (int i = 1; i < 60; ++i) {
    const std::string head = "k" + std::to_string(i) + ": &k" + std::to_string(i);
    const std::string twice = "[*k" + std::to_string(i - 1) + ", *k" + std::to_string(i - 1) + "]";
    lists.append(head).append(" ").append(twice).append("\n");
    merges.append(head).append(" {<<: ").append(twice).append("}\n");
  }
  CHECK_THAT(errorOf(yaml::parse(lists)), mentions("too many values"));
  CHECK_THAT(errorOf(yaml::parse(merges)), mentions("too many values"));
  CHECK_THAT(errorOf(yaml::parse("a: &a {<<: *a}")), mentions("contains it"));
  CHECK_THAT(errorOf(yaml::parse(std::string(999, '[') + std::string(999, ']'))), mentions("deep"));
  CHECK_THAT(errorOf(yaml::parse(join(std::vector<std::string>(9999, "-"), " "))), mentions("deep"));
  CHECK_THAT(errorOf(yaml::parse(std::string(999'999, '['))), mentions("brackets"));
  CHECK_THAT(errorOf(yaml::parse(",")), mentions("line 1"));
}

TEST_CASE("a YAML error says where, and repeats nothing") {
  CHECK_THAT(errorOf(yaml::parse("a: 1\nb: *secret")), mentions("line 2") && !mentions("secret"));
  CHECK_THAT(errorOf(yaml::parse("a: \"open\nb: 2\n")), mentions("never closed"));
  CHECK_THAT(errorOf(yaml::parse("a: 1\n\x04")), mentions("line 2"));
}
