#include "base/format/yaml.h"
#include "base/format/text.h"
#include "support/catch.h"
#include "support/scratch.h"

using namespace kh;
using namespace kh::testing;
using namespace std::string_literals;

namespace {

std::string yamlError(const std::string& text) {
  return yaml::parse(text).error.value_or(yaml::Mistake()).str();
}

std::string jsonOf(const std::string& text) {
  const auto [documents, error] = yaml::parse(text);
  return error ? error->str() : yaml::toJson(*documents.at(0));
}

}  // namespace

TEST_CASE("YAML merges prefer a map's own keys, then earlier sources") {
  const auto documents = yaml::parse("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {x: 0, <<: [*a, *b]}").documents;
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
  CHECK_THAT(yamlError(lists), mentions("too many values"));
  CHECK_THAT(yamlError(merges), mentions("too many values"));
  CHECK_THAT(yamlError("a: &a {<<: *a}"), mentions("contains it"));
  CHECK_THAT(yamlError(std::string(999, '[') + std::string(999, ']')), mentions("deep"));
  CHECK_THAT(yamlError(join(std::vector<std::string>(9999, "-"), " ")), mentions("deep"));
  CHECK_THAT(yamlError(std::string(999'999, '[')), mentions("brackets"));
  CHECK_THAT(yamlError(","), mentions("line 1"));
}

TEST_CASE("a YAML error carries its line, and quotes it with no word of a value") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"a:\n\tpassword: secret\n", R"(line 2: illegal map value, in "\tpassword: ...")"},
      {"a: 1\nb: *secret", R"(line 2: the referenced anchor is not defined, in "b: ...")"},
      {"a: 1\nb: \"secret\nc: 2\n", R"(line 2: a quote is never closed, in "b: \"...")"},
      {"a: 1\nb: 'secret\nc: 2", "line 2: a quote is never closed"},
      {"a: 1\nb: \"secret”\n", R"(in "b: \"...”")"},
      {"a: 1\nb: “secret: secret”\n", R"(in "b: “...: ...”")"},
      {"a:\u00A0secret\nb: 2\n", R"("a:\u00a0...")"},
      {"a: 1\nb：2\nc: 3", R"(after "...：...")"},
      {"a: |\n  x\n\tsecret:secret\n", R"(in "\t...:...")"},
      {"- url: http://chat/secret\n    b: c", "line 2: "},
      {"a:\r  b: 1\r  \tc: 2\r", "line 3: "},
      {"a: 1\nb: secr\xE9t", "line 2: the text is not UTF-8"},
      {"a: 1\nb: secret\x85", "line 2: the text is not UTF-8"},
      {"a: !!int secret", "line 1: the value does not fit its tag"},
      {"\xFF\xFEk\0:\0 \0'\0x\0\n\0"s, "line 1: a quote is never closed"}};
  for (const auto& [text, error] : cases) {
    CAPTURE(text);
    CHECK_THAT(yamlError(text), mentions(error) && !mentions("secr"));
  }
}

TEST_CASE("YAML reads the same however it was saved") {
  for (const std::string end : {"\n", "\r", "\r\n", "\r\r\n"}) {
    const std::string text = join({"\uFEFF# note", "a: 1", "b: |", "  x", "  y", ""}, end);
    CHECK(jsonOf(text) == R"({"a":1,"b":"x\ny\n"})");
    CHECK_THAT(yamlError(text + "c: *none"), mentions("line 6"));
  }
  CHECK(jsonOf("\xFF\xFEk\0:\0 \0'\0\xE9\0\x0D\x4E'\0\r\0\n\0"s) == R"({"k":"é不"})");
  CHECK(jsonOf("\xFE\xFF\0k\0:\0 \xD8\x3D\xDE\x00"s) == R"({"k":"😀"})");
  CHECK(jsonOf("---\n\uFEFF# joined with cat\na: 1") == R"({"a":1})");
}

TEST_CASE("valid YAML is read as written, whatever characters it has") {
  CHECK(jsonOf("contains: “Bonjour”") == R"({"contains":"“Bonjour”"})");
  CHECK(jsonOf("- Note：text\n- 5\u00A0km\n- \"\\_\"\n") == "[\"Note：text\",\"5\u00A0km\",\"\u00A0\"]");
  CHECK(jsonOf("{x: 1, y: 2, on: .inf}") == R"({"x":1,"y":2,"on":".inf"})");
}

TEST_CASE("stray characters are found in YAML's unquoted keys and values") {
  const yaml::Strays strays = yaml::findStrays(
      yaml::parse("a:\n\u00A0\u00A0b: 1\nc: “secret”\nd: secret\u00A0\n'e\u00A0': '“f”\u00A0'\ng: 👩\u200D🔬 café\n")
          .documents);
  REQUIRE(strays.inKeys.size() == 1);
  REQUIRE(strays.inValues.size() == 2);
  CHECK_THAT(strays.inKeys[0].str(), mentions(R"(line 2: the key in "\u00a0\u00a0b:")"));
  CHECK_THAT(strays.inValues[0].str(), mentions(R"(line 3: the value "“...”")"));
  CHECK_THAT(strays.inValues[1].str(), mentions(R"(line 4: the value "...\u00a0")"));
}

TEST_CASE("curly quotes around a key, and a full-width colon after a word, get a warning") {
  for (const std::string text : {"labels: {“team”: a}", "“kuberhealthy.io/paused”: \"true\"", "body: {‘user’: 1}",
                                 "body:\n  user： secret", "body: {user：secret}", "– name: secret"}) {
    CAPTURE(text);
    const yaml::Strays strays = yaml::findStrays(yaml::parse(text).documents);
    CHECK(strays.inKeys.empty());
    REQUIRE(strays.inValues.size() == 1);
    CHECK_THAT(strays.inValues[0].str(), mentions("typographic") && !mentions("secret"));
  }
  CHECK(yaml::findStrays(yaml::parse("'“a”': 'user： b'\nc: 注意：文字\nl’été: d").documents).inValues.empty());
}

TEST_CASE("a message shows the invisible characters of a value") {
  CHECK(quote("é\u00A0\u200B") == "\"é\\u00a0\\u200b\"");
}
