#include "base/format/yaml_source.h"
#include "base/format/text.h"
#include "base/format/yaml.h"
#include "support/catch.h"
#include "support/scratch.h"

using namespace kh;
using namespace kh::testing;
using namespace std::string_literals;

namespace {

using yaml::Blemish;

std::string jsonOf(const std::string& text) {
  return yaml::toJson(*valueOf(yaml::parse(text)).at(0));
}

std::string noted(const std::string& text, Blemish::Kind kind) {
  std::vector<std::string> lines;
  for (const Blemish& each : yaml::tidy(text).only(kind))
    lines.push_back(std::to_string(each.line) + ": " + each.message);
  return join(lines, "\n");
}

/// With `space` for each `_`.
std::string spacedWith(std::string text, const std::string& space) {
  for (std::size_t at = text.find('_'); at != std::string::npos; at = text.find('_')) text.replace(at, 1, space);
  return text;
}

}  // namespace

TEST_CASE("YAML reads the same with any line ends") {
  for (const char* end : {"\r", "\r\n", "\r\r\n"}) {
    const std::string text = spacedWith("# note_a: 1\nb: |_  x_  y_", end);
    CHECK(jsonOf(text) == R"({"a":1,"b":"x\ny\n"})");
    CHECK(yaml::tidy(text).blemishes.empty());
    CHECK_THAT(errorOf(yaml::parse(text + "c: *none")), mentions("line 6"));
  }
}

TEST_CASE("YAML reads the same in UTF-16") {
  CHECK(jsonOf("\xFF\xFEk\0:\0 \0\xE9\0\r\0\n\0"s) == R"({"k":"é"})");
  CHECK(jsonOf("\xFE\xFF\0k\0:\0 \xD8\x3D\xDE\x00"s) == R"({"k":"😀"})");
}

TEST_CASE("valid YAML may have a full-width colon, which is named where it breaks the file") {
  CHECK(jsonOf("- Note：text") == R"(["Note：text"])");
  CHECK(jsonOf("note:\n  Team：运维") == R"({"note":"Team：运维"})");
  CHECK(yaml::tidy("SLA：等级: gold").blemishes.empty());
  CHECK_THAT(errorOf(yaml::parse("a: 1\nb：2\nc: 3")), mentions("line 2: a full-width colon"));
  CHECK_THAT(errorOf(yaml::parse("- name：a\n  url: b")), mentions("line 1: a full-width colon"));
}

TEST_CASE("an odd space in YAML's layout is a space") {
  const std::string text =
      "---_\n_\na_:_1_\nb:\n__-_c:_'x'_#_note\n _ _d:_[_1,_{e:_2}_]\n_\n__-_&f_y\n__-_*f\ng:_|_\n__one\n_\n "
      "_two\nh:_\n_";
  for (const char* space : {"\u00A0", "\u202F", "\u2007", "\u2003"}) {
    CAPTURE(space);
    CHECK(jsonOf(spacedWith(text, space)) ==
          R"({"a":1,"b":[{"c":"x","d":[1,{"e":2}]},"y","y"],"g":"one\n\ntwo\n","h":null})");
  }
  CHECK(jsonOf("a:\u3000b\u3000\n\u3000\n") == R"({"a":"b"})");
}

TEST_CASE("an invisible character in YAML's layout is nothing") {
  for (const char* mark : {"\u200B", "\uFEFF", "\u2060", "\u200E", "\u00AD"})
    CHECK(jsonOf(spacedWith("a: 1_\n_\n_b_:_ _\n  _-_ _'c'_\n", mark)) == R"({"a":1,"b":["c"]})");
}

TEST_CASE("the user's own text in YAML stays, and draws no remark") {
  const std::string text = spacedWith(
      "a: \"_x\\\"_\"\nb: '_it''s_' # “_\nc: |\n  _x:_y_\n  \t– z：\n  ```\nd: 5_km,_Note:_see_#12\ne:\tone\n  – "
      "two:_2\n"
      "f: “Yes” he said\ng: [👩\u200D🔬, 東京\u3000駅]\nh:\n- 注意：x\n- echo a:_b\n",
      "\u00A0");
  CHECK(yaml::tidy(text).text == text);
  CHECK(yaml::tidy(text).blemishes.empty());
  CHECK((*valueOf(yaml::parse(text)).at(0))["d"].text == "5\u00A0km,\u00A0Note:\u00A0see\u00A0#12");
}

TEST_CASE("YAML that a stray character breaks is refused with its line and name") {
  for (const auto& [text, error] :
       std::vector<std::pair<std::string, std::string>>{{"a:\n\tb: 1\n", "line 2: a tab (U+0009) in the indentation"},
                                                        {"a:\r  b: 1\r  \tc: 2\r", "line 3: a tab (U+0009)"},
                                                        {"a:\n\t- b\n", "line 2: a tab (U+0009)"},
                                                        {"a: |\n  x\n\ty\n", "line 3: a tab (U+0009)"},
                                                        {"a: |\n  x\n\t# y\n", "line 3: a tab (U+0009)"},
                                                        {"a:\n\u3000b: 1\n", "line 2: a full-width space (U+3000)"},
                                                        {"a: 1\nb: \"x”\nc: \"y\"\n", "line 2: a curly quote (U+201D)"},
                                                        {"a: 1\nb: “x: y”\n", "line 2: a curly quote (U+201C)"},
                                                        {"a: 1\r\x1B", "line 2: a control character (U+001B)"},
                                                        {"```yaml\na: 1\n```\n", "line 1: a Markdown code fence"}}) {
    CAPTURE(text);
    CHECK_THAT(errorOf(yaml::parse(text)), mentions(error));
  }
}

TEST_CASE("a YAML value that is probably not what was meant is doubted") {
  CHECK_THAT(noted("a: 1\nb: “x y”", Blemish::Kind::Doubtful), mentions("2: a curly quote (U+201C)"));
  CHECK_THAT(noted("a:\n  – b", Blemish::Kind::Doubtful), mentions("2: a typographic dash (U+2013)"));
  CHECK_THAT(noted("a:\n  • b", Blemish::Kind::Doubtful), mentions("2: a bullet (U+2022)"));
  CHECK_THAT(noted("a:\n  b：1", Blemish::Kind::Doubtful), mentions("2: a full-width colon (U+FF1A)"));
  CHECK_THAT(noted("a:\n  my key:\u00A0b", Blemish::Kind::Doubtful), mentions("2: a no-break space (U+00A0)"));
  CHECK_THAT(noted("a: ‘it’s’", Blemish::Kind::Doubtful), mentions("1: a curly quote (U+2018)"));
  CHECK_THAT(noted("a: http://h/\u200Bp", Blemish::Kind::Doubtful), mentions("1: a zero-width space (U+200B)"));
  CHECK_THAT(noted("a: x\u00A0# note", Blemish::Kind::Doubtful), mentions("1: a no-break space (U+00A0)"));
  CHECK_THAT(noted("a: [x，y]", Blemish::Kind::Doubtful), mentions("1: a full-width comma (U+FF0C)"));
  CHECK_THAT(noted("- —verbose", Blemish::Kind::Doubtful), mentions("1: a typographic dash (U+2014)"));
  CHECK(noted("# caf\xE9\na: x\xA0", Blemish::Kind::Doubtful) ==
        "2: a byte that is not UTF-8 (0xA0); save the file as UTF-8");
}

TEST_CASE("YAML that kubectl would not read as we do is noted") {
  for (const char* text :
       {"a:\n\t\n  b: 1", "a: 1\n\t# note", "a:\n-\tb", "a: |\n  \tb", "a:\n  \tb", "a: 1\nb: 2\u00A0",
        "a: 1\n\uFEFFb: 2", "a: 1\nb: 2\r---\rc: 3", "a: 1\n# b\u2028c", "a: 1\nb: \x7F"}) {
    CAPTURE(text);
    CHECK(yaml::parse(text));
    CHECK(noted(text, Blemish::Kind::Forgiven).starts_with("2: "));
  }
  for (const char* text : {"{\n\t\"a\": 1\n}", "a:\tb\t\n", "a: b\n  \tc", "a: 'b\n\tc'", "a: 1\n---\n\uFEFFb: 2"}) {
    CAPTURE(text);
    CHECK(yaml::tidy(text).blemishes.empty());
  }
}

TEST_CASE("a message shows the hidden characters of a value") {
  CHECK(quote("é\u00A0\u200B") == "\"é\\u00a0\\u200b\"");
}
