// libFuzzer targets for the parsers that we wrote. KH_FUZZ_TARGET names the one to run.

#include <cstdio>
#include <cstdlib>
#include <map>
#include <source_location>

#include "base/format/cron.h"
#include "base/format/json.h"
#include "base/log.h"
#include "config/load.h"
#include "khcheck/loop.h"
#include "khcheck/spec.h"
#include "khcheck/staleness.h"
#include "khstate/codec.h"
#include "kube/auth/kubeconfig.h"
#include "kube/cache/cache.h"
#include "run/pods/manifest.h"
#include "run/reports/report.h"
#include "support/virtual_loop.h"

namespace kh {
namespace {

void require(bool holds, std::source_location where = std::source_location::current()) {
  if (holds) return;
  std::fprintf(stderr, "the property on line %u does not hold\n", where.line());
  std::abort();
}

void fuzzReport(std::string_view input) {
  const Expected<run::Report> report = run::parseReport(input);
  if (!report) return;
  require(report->saysOk || !report->errors.empty());
  require(report->errors.size() <= 100 && join(report->errors, "").size() <= 65536);
  for (const std::string& error : report->errors) {
    require(!isBlank(error) && JsonDocument(jsonText(error)).root().text() == error);
  }
}

void fuzzDuration(std::string_view input) {
  if (const auto duration = parseDuration(input)) require(parseDuration(formatDuration(*duration)) == duration);
  if (const auto time = parseTime(std::string(input))) require(!formatTime(*time).empty());
}

void fuzzCron(std::string_view input) {
  const Expected<Cron> cron = Cron::parse(input);
  if (!cron) return;
  const WallTime from = testing::VirtualLoop().wall();
  const WallTime next = cron->next(from);
  require(next > from && next < from + std::chrono::years(9) && cron->next(next - 1ms) == next);
}

void fuzzSettings(std::string_view input) {
  const config::Inputs inputs{.environment = [](std::string_view) { return std::optional<std::string>(); },
                              .hostName = "host",
                              .accountNamespace = "ns"};
  const Expected<config::Loaded> loaded = config::loadSettings(inputs, input);
  require(loaded ? !loaded->settings.influx.enabled || !loaded->settings.influx.url.empty() : !loaded.error().empty());
}

void fuzzKubeconfig(std::string_view input) {
  const Expected<kube::KubeContext> context = kube::parseKubeconfig({{.path = "/config", .text = std::string(input)}});
  require(context ? !context->cluster.server.host.empty() : !context.error().empty());
}

/// Answers a list with no items, and then gives the input to the watch, in pieces.
class Playback final : public HttpClient {
 public:
  Playback(Loop& loop, std::string_view input) : loop_(loop), input_(input) {}

  Handle send(HttpRequest /*request*/, OnResponse /*done*/) override { return {}; }
  Handle stream(HttpRequest request, BodyStream body, OnResponse done) override {
    const auto alive = std::make_shared<bool>(true);
    const bool watch = request.target.find("watch=") != std::string::npos;
    loop_.post([this, alive, watch, body, done] {
      if (*alive) body.onOpen();
      if (*alive && !watch) body.onData(R"({"items":[],"metadata":{"resourceVersion":"1"}})");
      if (*alive && !watch) done({.status = 200});
      for (; *alive && !input_.empty(); input_.remove_prefix(std::min(kPiece, input_.size()))) {
        body.onData(input_.substr(0, kPiece));
      }
    });
    return Handle([alive] { *alive = false; });
  }
  void dropIdleConnections() override {}

 private:
  static constexpr std::size_t kPiece = 97;
  Loop& loop_;
  std::string_view input_;
};

/// Reads an object as every kind, and decides on it.
std::optional<run::State> readAsEverything(JsonView object, WallTime now) {
  run::State state = khstate::readState(object);
  require(JsonDocument(khstate::writeState(state)).root().isObject());
  const run::Check check = khcheck::readSpec(object, nullptr, {}, now);
  if (check.podSpecProblem.empty())
    require(JsonDocument(run::renderPod(check, {}, {"url", "host", {"::1"}})).root().isObject());
  const std::optional<run::Pod> pod = run::readPod(object, nullptr, now);
  run::Facts facts{.check = check, .state = &state, .now = now, .self = "self"};
  if (pod) facts.pods.push_back(&*pod);
  require(!khcheck::decide(facts).valueless_by_exception());
  require(khcheck::stalenessOf(check, &state, 3, now).staleAt.has_value() !=
          (check.annotations.suspended || check.meta.deleting));
  return state;
}

void fuzzWatch(std::string_view input) {
  kube::ItemSplitter().feed(input, [](std::string_view item) { require(!item.empty()); });
  testing::VirtualLoop loop;
  Playback server(loop, input);
  kube::Api api(loop, server);
  const kube::Cache<run::State> cache(api, {.resource = kube::kPods}, [&](JsonView object, const run::State*) {
    return readAsEverything(object, loop.wall());
  });
  loop.advance(1s);
  require(cache.hasSynced());
}

using Target = void (*)(std::string_view);

Target chooseTarget() {
  log::redirect([](log::Level, std::string_view) {});
  const std::map<std::string, Target> targets = {
      {"report", fuzzReport},     {"duration", fuzzDuration},     {"cron", fuzzCron},
      {"settings", fuzzSettings}, {"kubeconfig", fuzzKubeconfig}, {"watch", fuzzWatch}};
  const auto chosen = targets.find(processEnvironment()("KH_FUZZ_TARGET").value_or(""));
  require(chosen != targets.end());
  return chosen->second;
}

}  // namespace
}  // namespace kh

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const kh::Target target = kh::chooseTarget();
  target({reinterpret_cast<const char*>(data), size});
  return 0;
}
