#include "base/format/yaml.h"
#include "base/format/text.h"
#include "support/catch.h"
#include "support/scratch.h"

using namespace kh;
using namespace kh::testing;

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
