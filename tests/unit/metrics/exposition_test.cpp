#include "metrics/exposition.h"
#include "metrics/labels.h"
#include "support/awkward_text.h"
#include "support/builders.h"
#include "support/catch.h"

using namespace kh;
using namespace kh::testing;

namespace {

/// Reads a label's value as Prometheus does, from just after its opening quote. Returns it and the rest of the line.
std::pair<std::string, std::string> readLabelValue(const std::string& text) {
  std::string value;
  std::size_t at = 0;
  for (; text.at(at) != '"' && text[at] != '\n'; ++at) {
    const bool escape = text[at] == '\\';
    at += escape ? 1 : 0;
    value += escape && text.at(at) == 'n' ? '\n' : text[at];
  }
  return {value, text.substr(at, text.find('\n', at) - at)};
}

struct Scrape {
  run::Check check = makeCheck();
  run::State state = reported(claimed(check), kNoon);
  metrics::ReplicaMetrics own;
  config::MetricsSettings settings;
  bool visible = true;

  [[nodiscard]] std::string page() const {
    const status::CheckStatus row{.check = shared(check),
                                  .stored = shared(state),
                                  .state = visible ? status::applyThreshold(check, state) : status::CheckState::Pending,
                                  .listed = visible,
                                  .showsStoredErrors = true};
    return metrics::draw({.time = kNoon + 90s, .ready = true, .master = "kh-0", .rows = {row}}, own, settings);
  }
  /// As a number, since versions of prometheus-cpp write them differently.
  [[nodiscard]] double value(const std::string& series) const {
    const std::string text = page();
    const std::string start = "\nkuberhealthy_" + series + " ";
    REQUIRE_THAT(text, mentions(start));
    return std::stod(text.substr(text.find(start) + start.size()));
  }
};

}  // namespace

TEST_CASE("the error label is cut between characters, at every length") {
  CHECK(metrics::errorLabel({"say \"no\"", "b"}, 0) == "say 'no'|b");
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const Texts errors = {awkwardText(seed), awkwardText(~seed)};
    const std::string whole = metrics::errorLabel(views(errors), 0);
    for (std::size_t length = 1; length <= whole.size() + 1; ++length) {
      CAPTURE(seed, length);
      const std::string label = metrics::errorLabel(views(errors), length);
      REQUIRE((label.size() <= length && label.size() + 4 > length));
      REQUIRE((whole.starts_with(label) && validUtf8(label) == label));
    }
  }
}

TEST_CASE_METHOD(Scrape, "Prometheus reads back any error label, at every length") {
  const std::string start = R"(kuberhealthy_check{check="team/dns",namespace="team",status="0",error=")";
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    state = reported(state, kNoon, {awkwardText(seed)});
    for (std::size_t length = 0; length <= metrics::errorLabel(views(state.result.errors), 0).size(); ++length) {
      CAPTURE(seed, length);
      settings.errorLabelMaxLength = length;
      const std::string text = page();
      const auto [label, rest] = readLabelValue(text.substr(text.find(start) + start.size()));
      REQUIRE(label == metrics::errorLabel(views(state.result.errors), length));
      REQUIRE(rest.starts_with("\"} 0"));
    }
  }
}

TEST_CASE("only allowed labels are exported, and none replaces ours") {
  const StringMap labels = {{"kuberhealthy.io/severity", "page"},
                            {"severity", "other"},
                            {"a.io/team", "platform"},
                            {"status", "x"},
                            {"9lives", "cat"},
                            {"__name__", "x"}};
  CHECK(metrics::exportedLabels(labels, {}) == StringMap{{"severity", "page"}});
  const config::MetricsSettings settings{.labelAllowlist = {"severity", "a.io/team", "status", "9lives", "__name__"},
                                         .labelDenylist = {"severity"},
                                         .labelValueMaxLength = 4};
  CHECK(metrics::exportedLabels(labels, settings) == StringMap{{"_9lives", "cat"}, {"a_io_team", "plat"}});
}

TEST_CASE_METHOD(Scrape, "the metrics show checks and jobs") {
  const std::string dns = R"({check="team/dns",namespace="team")";
  SECTION("a check that passed once and then failed") {
    CHECK(value("cluster_state") == 1);
    CHECK(value("check" + dns + R"(,status="1",error=""})") == 1);
    state = reported(claimed(check, &state, '2'), kNoon + 1min, {"a", "b"});
    CHECK(value(R"(running{current_master="kh-0"})") == 1);
    CHECK(value("cluster_state") == 0);
    CHECK(value("check" + dns + R"(,status="0",error="a|b"})") == 0);
    CHECK(value("check_duration_seconds" + dns + "}") == 2);
    CHECK(value("check_seconds_since_success" + dns + "}") == 90);
    for (const char* name : {"success_total", "failure_total", "consecutive_failures"}) {
      CHECK(value("check_" + (name + dns) + "}") == 1);
    }
    CHECK(value("check_execution_error" + dns + "}") == 0);
    CHECK_THAT(page(), mentions("# TYPE kuberhealthy_check_success_total counter") && !mentions("kuberhealthy_job"));
  }
  SECTION("a check that never passed, with a label and no error label") {
    state = reported(state, kNoon, {"a"});
    check.labels = {{"kuberhealthy.io/category", "net"}};
    settings.suppressErrorLabel = true;
    CHECK(value("check" + dns + R"(,status="0",category="net"})") == 0);
    CHECK(value("check_seconds_since_success" + dns + R"(,category="net"})") == -1);
  }
  SECTION("a job") {
    check = makeJob();
    CHECK(value("job" + dns + R"(,status="1",error=""})") == 1);
    CHECK(value("job_duration_seconds" + dns + "}") == 2);
    CHECK_THAT(page(), !mentions("kuberhealthy_check{"));
  }
  SECTION("not one that is hidden") {
    visible = false;
    CHECK_THAT(page(), !mentions("team/dns"));
  }
}

TEST_CASE_METHOD(Scrape, "the metrics show the replica's own numbers") {
  own = {.isMaster = true, .reapedPods = {1, 2, 3, 4}, .influx = {.queued = 6}};
  own.apiRequests[{"patch", 409}] = 5;
  prometheus::Histogram durations = metrics::makeRunDurations();
  for (const double seconds : {0.5, 0.6, 5000.0}) durations.Observe(seconds);
  own.runDurations = durations.Collect();
  CHECK(value("controller_leader") == 1);
  CHECK(value(R"(reaper_deleted_pods_total{reason="failed"})") == 3);
  CHECK(value(R"(api_requests_total{verb="patch",code="409"})") == 5);
  CHECK(value("influx_points_queued") == 6);
  CHECK(value(R"(check_run_duration_seconds_bucket{le="0.5"})") == 1);
  CHECK(value(R"(check_run_duration_seconds_bucket{le="1800"})") == 2);
  CHECK(value(R"(check_run_duration_seconds_bucket{le="+Inf"})") == 3);
}
