#include "cli/flags.h"
#include "config/load.h"
#include "support/catch.h"
#include "support/flags.h"

using namespace kh;
using namespace kh::cli;
using namespace kh::config;
using namespace kh::testing;

namespace {

Exit exitOf(const std::string& line) {
  return std::get<Exit>(parseFlags(splitList(line, ' '), "1.2"));
}

}  // namespace

TEST_CASE("flags take Go's spellings") {
  for (const auto* line : {"-c f", "-c=f", "--config f", "--config=f", "-config f", "-config=f", "-c g -c f"}) {
    CHECK(flagsOf(line).configFile == "f");
  }
  for (const auto* line : {"-forceMaster", "--forceMaster", "--forceMaster=T", "-only a/b.c"}) {
    CHECK(flagsOf(line).forceMaster);
  }
  CHECK_FALSE(flagsOf("--forceMaster=false").forceMaster);
  CHECK_FALSE(flagsOf("-d -d=false").debug);
  CHECK(flagsOf("-debug").debug);
  CHECK(flagsOf("-kubeconfig=a=b").kubeconfig == "a=b");
}

TEST_CASE("help, version and bad flags end the program") {
  CHECK(exitOf("-help").code == 0);
  CHECK_THAT(exitOf("-h").text, mentions("--only") && mentions(kDefaultConfigFile));
  CHECK(exitOf("--version").text == "kuberhealthy 1.2\n");
  const StringMap cases = {{"-debgu", "-debgu"},
                           {"--config", "--config"},
                           {"--config=", "--config"},
                           {"stray", "stray"},
                           {"--debug=maybe", "true or false"},
                           {"--only dns", "<namespace>/<name>"},
                           {"--only a/../b", "<namespace>/<name>"},
                           {"--only=", "<namespace>/<name>"},
                           {"--only a/b --forceMaster=false", "implies"}};
  for (const auto& [line, reason] : cases) {
    CHECK(exitOf(line).code == 2);
    CHECK_THAT(exitOf(line).text, mentions(reason) && mentions("--help"));
  }
}
