#pragma once

#include <deque>
#include <string>
#include <vector>

#include "base/log.h"
#include "healthcheck/health_checks.h"
#include "http/client/client.h"
#include "khcheck/spec.h"
#include "khjob/jobs.h"
#include "run/model/claims.h"

namespace kh::testing {

using Texts = std::vector<std::string>;

/// A Monday, and where a VirtualLoop's clock starts.
inline constexpr WallTime kNoon = std::chrono::sys_days(std::chrono::year(2026) / 1 / 5) + 12h;
inline constexpr const char* kPodSpec = R"({"containers":[{"name":"main","image":"dns:1"}]})";

inline std::string runId(char digit) {
  return std::string(8, digit) + "-0000-4000-8000-000000000000";
}

/// `team/dns`, created a day before noon. Each argument is JSON.
inline run::Check makeOfKind(run::Kind kind, const std::string& spec, const std::string& annotations = "{}",
                             const run::Check* held = nullptr, WallTime now = kNoon) {
  const JsonDocument object(R"({"metadata":{"namespace":"team","name":"dns","uid":"owner-1","resourceVersion":"1",)"
                            R"("creationTimestamp":"2026-01-04T12:00:00Z","annotations":)" +
                            annotations + R"(},"spec":)" + spec + "}");
  if (kind == run::Kind::KhJob) return khjob::readSpec(object.root(), held, {}, now);
  return kind == run::Kind::KhCheck ? khcheck::readSpec(object.root(), held, {}, now)
                                    : healthcheck::readSpec(object.root(), held, {}, now);
}

inline std::string makeSpec(const std::string& interval = "1m", const std::string& podSpec = kPodSpec) {
  return JsonObject().text("runInterval", interval).text("timeout", "5m").raw("podSpec", podSpec).str();
}

inline std::string annotation(const std::string& name, const std::string& value) {
  return JsonObject().text("kuberhealthy.io/" + name, value).str();
}

/// It runs every minute, with a timeout of five.
inline run::Check makeCheck(const std::string& annotations = "{}") {
  return makeOfKind(run::Kind::KhCheck, makeSpec(), annotations);
}

inline run::Check makeJob() {
  return makeOfKind(run::Kind::KhJob, makeSpec());
}

inline run::State claimed(const run::Check& check, const run::State* before = nullptr, char run = '1',
                          WallTime now = kNoon) {
  run::State state = run::withClaim(check, before, {}, {.due = now}, runId(run), now);
  ++state.meta.version;
  return state;
}

inline run::State reported(const run::State& state, WallTime at, const Texts& errors = {}) {
  return run::withResult(state, {.ok = errors.empty(),
                                 .errors = errors,
                                 .runDuration = "2s",
                                 .node = "node-a",
                                 .author = "kh-0",
                                 .at = at,
                                 .pod = state.claim ? state.claim->pod : ""});
}

/// A result with no claim, as v2 leaves it.
inline run::State leftByV2(WallTime lastRun) {
  return reported({.meta = {.key = {.ns = "team", .name = "dns"}, .version = 1}, .uuid = runId('9')}, lastRun);
}

inline run::Pod runningPod(const run::Claim& claim) {
  return {.meta = {.key = {.ns = "team", .name = claim.pod}, .uid = "pod-" + claim.uuid, .created = claim.start},
          .checkName = "dns",
          .ownerUid = claim.ownerUid,
          .uuid = claim.uuid,
          .node = "node-a",
          .deadline = claim.deadline,
          .phase = run::PodPhase::Running};
}

template <typename T>
std::shared_ptr<const T> shared(const T& value) {
  return std::make_shared<const T>(value);
}

inline std::vector<std::string_view> views(const Texts& texts) {
  return {texts.begin(), texts.end()};
}

/// Keeps the log's lines for as long as it lives.
class LogLines : public Immovable {
 public:
  LogLines() {
    log::redirect([this](log::Level, std::string_view line) { lines.emplace_back(line); });
  }
  ~LogLines() override { log::redirect(nullptr); }

  Texts lines;
};

/// Records requests, and answers each when and how the test says.
class ScriptedHttp final : public HttpClient {
 public:
  struct Exchange {
    HttpRequest request;
    BodyStream body;
    OnResponse done;
    bool open = true;

    void begin() const {
      if (open) body.onOpen();
    }
    void feed(std::string_view data) const {
      if (open) body.onData(data);
    }
    void end(const HttpResponse& response) {
      if (std::exchange(open, false)) done(response);
    }
  };

  Handle send(HttpRequest request, OnResponse done) override { return stream(std::move(request), {}, std::move(done)); }
  Handle stream(HttpRequest request, BodyStream body, OnResponse done) override {
    auto& kind = request.target == "/readyz" ? probes : sent;
    kind.push_back({.request = std::move(request), .body = std::move(body), .done = std::move(done)});
    return Handle([exchange = &kind.back()] { exchange->open = false; });
  }
  void dropIdleConnections() override { ++drops; }

  Exchange& last() { return sent.back(); }

  std::deque<Exchange> sent;
  /// Questions after the API server's health, which come between the others.
  std::deque<Exchange> probes;
  int drops = 0;
};

}  // namespace kh::testing
