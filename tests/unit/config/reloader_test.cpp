#include "config/reloader.h"
#include "support/builders.h"
#include "support/catch.h"
#include "support/scratch.h"
#include "support/virtual_loop.h"

using namespace kh;
using namespace kh::testing;

namespace {

struct Reloading {
  static constexpr const char* kFirst = "maxConcurrentRuns: 1\n";
  LogLines log;
  VirtualLoop loop;
  Scratch scratch;
  config::Inputs inputs{.flags = {.configFile = scratch.write("kh.yaml", kFirst)},
                        .environment = environmentOf({{"POD_NAMESPACE", "kh"}, {"KH_MAX_ERROR_POD_COUNT", "7"}}),
                        .hostName = "kh-0"};
  std::vector<config::Settings> applied;
  config::Reloader reloader{loop, inputs, kFirst, valueOf(config::loadSettings(inputs, kFirst)).settings,
                            [this](const config::Settings& settings) { applied.push_back(settings); }};

  void change(const std::string& text) {
    scratch.write("kh.yaml", text);
    loop.advance(10s);
  }
};

}  // namespace

TEST_CASE("a reload with unusable InfluxDB settings keeps the last good ones, and applies the rest") {
  LogLines log;
  VirtualLoop loop;
  Scratch scratch;
  const config::Inputs inputs{.flags = {.configFile = scratch.write("settings", "")},
                              .environment = environmentOf({{"POD_NAMESPACE", "kh"}}),
                              .hostName = "kh-0"};
  config::Settings current = valueOf(config::loadSettings(inputs, "")).settings;
  const config::Reloader reloader(loop, inputs, "", current, [&](const config::Settings& now) { current = now; });
  const auto reload = [&](const std::string& text) {
    scratch.write("settings", text);
    loop.advance(10s);
  };
  reload("enableInflux: true\ninfluxURL: http://127.0.0.1:8086\ninfluxDB: good");
  const config::InfluxSettings good = current.influx;
  REQUIRE(good.enabled);

  const std::string mistake = GENERATE("influxURL: not a URL\ninfluxDB: other", "influxURL: http://127.0.0.1:1");
  reload("maxConcurrentRuns: 7\nenableInflux: true\n" + mistake);
  CHECK(current.influx == good);
  CHECK(current.maxConcurrentRuns == 7);
  CHECK_THAT(join(log.lines, "\n"), mentions("these InfluxDB settings are not used"));

  reload("enableInflux: false\n" + mistake);
  CHECK(!current.influx.enabled);
}

TEST_CASE_METHOD(Reloading, "a changed settings file is applied once, below variables and start-up settings") {
  change(kFirst);
  CHECK(applied.empty());
  change("maxConcurrentRuns: 2\nmaxErrorPodCount: 1\nlistenAddress: ':9'\nmaxCheckPodAge: 3d\n");
  REQUIRE(applied.size() == 1);
  CHECK(applied[0].maxConcurrentRuns == 2);
  CHECK(applied[0].reaper.maxFailedPods == 7U);
  CHECK(applied[0].listenAddress == ":8080");
  CHECK_THAT(join(log.lines, "\n"), mentions("listenAddress takes effect at the next") && mentions("maxCheckPodAge"));
  loop.advance(1min);
  CHECK(applied.size() == 1);
}

TEST_CASE_METHOD(Reloading, "an unusable settings file is named once, and a symlink swap is followed") {
  change("a: [");
  std::filesystem::remove(inputs.flags.configFile);
  loop.advance(1min);
  CHECK(applied.empty());
  REQUIRE(log.lines.size() == 2);
  for (const std::string& line : log.lines) CHECK_THAT(line, mentions("last good settings") && mentions("kh.yaml"));

  std::filesystem::create_symlink(scratch.path("..data/kh.yaml"), inputs.flags.configFile);
  for (const std::size_t runs : {2, 3}) {
    const std::string folder = "v" + std::to_string(runs);
    scratch.write(folder + "/kh.yaml", "maxConcurrentRuns: " + std::to_string(runs));
    std::filesystem::create_directory_symlink(folder, scratch.path("next"));
    std::filesystem::rename(scratch.path("next"), scratch.path("..data"));
    loop.advance(10s);
    REQUIRE(applied.size() == runs - 1);
    CHECK(applied.back().maxConcurrentRuns == runs);
  }
}

TEST_CASE_METHOD(Reloading, "a settings file that is caught half written is not applied") {
  scratch.write("kh.yaml", "maxConcurrentRuns: 2");
  loop.advance(3s);
  change("maxConcurrentRuns: 25\n");
  REQUIRE(applied.size() == 1);
  CHECK(applied[0].maxConcurrentRuns == 25);
}
