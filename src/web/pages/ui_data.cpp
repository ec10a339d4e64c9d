#include "web/pages/ui_data.h"

#include <array>

#include "khcheck/schedule.h"

namespace kh::web {
namespace {

void addTime(JsonObject& object, std::string_view key, std::optional<WallTime> time) {
  if (time) object.integer(key, time->time_since_epoch().count());
}

std::string drawRuns(const run::History& history) {
  std::vector<std::string> runs;
  for (const auto& [ended, took, kind] : history.runs()) {
    runs.push_back(jsonList({std::to_string(ended.time_since_epoch().count()), std::to_string(took.count()),
                             std::to_string(static_cast<int>(kind))}));
  }
  return jsonList(runs);
}

constexpr std::size_t kUsualBytesOfNumber = 32;
constexpr std::size_t kListedBytesOfError = 512;
constexpr std::size_t kListedBytesOfCheck = 2048;

void addErrors(JsonObject& json, const status::CheckStatus& row, ErrorLength length) {
  std::vector<std::string> listed;
  std::size_t bytes = 0;
  bool cut = false;
  for (const std::string_view error : row.causes()) {
    if (length == ErrorLength::Start && bytes >= kListedBytesOfCheck - kListedBytesOfError) {
      cut = true;
      break;
    }
    const std::string_view shown = length == ErrorLength::Start ? cutUtf8(error, kListedBytesOfError) : error;
    cut = cut || shown.size() < error.size();
    bytes += listed.emplace_back(jsonText(shown)).size() + 1;
  }
  const bool unconfirmed = row.state == status::CheckState::Unconfirmed;
  if (unconfirmed) json.raw("unconfirmedErrors", jsonList(listed));
  json.raw("errors", unconfirmed ? "[]" : jsonList(listed)).boolean("errorsCut", cut);
}

void addPods(JsonObject& json, const status::CheckStatus& row, ErrorLength length) {
  std::vector<std::string> names;
  JsonObject details;
  for (const auto& pod : row.pods) {
    names.push_back(pod->meta.key.name);
    if (length == ErrorLength::Whole)
      details.object(names.back(),
                     JsonObject().texts("containers", pod->containers).boolean("finished", pod->finished()));
  }
  json.texts("pods", names);
  if (length == ErrorLength::Whole) json.object("podDetails", details);
}

void addMeasurements(JsonObject& json, const status::CheckStatus& row, bool whole) {
  if (row.measurements == nullptr) return;
  const auto& targets = row.measurements->targets;
  if (!targets.empty()) {
    json.integer("targets", std::ssize(targets))
        .integer("failingTargets", std::ranges::count(targets, false, &run::Measurements::Target::ok));
  }
  if (whole) json.object("measurements", run::writeMeasurements(*row.measurements, std::nullopt));
}

std::string drawCheck(const status::CheckStatus& row, WallTime now, ErrorLength length, bool withMeasurements) {
  const run::Check& check = *row.check;
  const run::State& state = *row.stored;
  const run::History history = state.history();
  const std::string_view verdict = row.showsFailure() ? "failing" : "ok";
  JsonObject json;
  json.text("kind", run::namesOf(check.kind).singular)
      .text("namespace", check.meta.key.ns)
      .text("name", check.meta.key.name)
      .text("state", row.listed ? verdict : "pending")
      .text("checkState", nameOf(row.state))
      .texts("warnings", row.warnings)
      .text("resultPod", state.result.pod)
      .boolean("executionError", state.result.executionError)
      .boolean("stale", row.stale())
      .boolean("suspended", check.annotations.suspended)
      .boolean("running", run::awaitsResult(check, &state))
      .integer("timeoutMs", std::chrono::ceil<std::chrono::milliseconds>(check.timeout).count())
      .text("node", state.result.node)
      .raw("runs", drawRuns(history));
  addErrors(json, row, length);
  addPods(json, row, length);
  addMeasurements(json, row, withMeasurements);
  if (check.annotations.schedule) json.text("schedule", check.annotations.scheduleText);
  if (!check.annotations.zoneName.empty()) json.text("timeZone", check.annotations.zoneName);
  if (row.blockedBy)
    json.text("blockedBy",
              std::string(run::namesOf(row.blockedBy->kind).singular) + "/" + row.blockedBy->meta.key.str());
  if (row.state == status::CheckState::Unconfirmed)
    json.integer("failuresInARow", state.counts().failuresInARow)
        .integer("failureThreshold", check.annotations.failureThreshold);
  if (check.mayRepeat() && !check.annotations.schedule) {
    json.integer("intervalMs", std::chrono::ceil<std::chrono::milliseconds>(check.interval).count());
  }
  addTime(json, "failingSince", row.failingSince());
  addTime(json, "nextRun", khcheck::nextDue(check, &state, now));
  if (const std::optional<double> uptime = history.uptime(now)) json.raw("uptime", std::to_string(*uptime));
  return json.str();
}

}  // namespace

LazyText drawUiData(const status::Snapshot& snapshot, config::ApiAccess access, ErrorLength length,
                    bool withMeasurements) {
  constexpr std::array<std::string_view, 3> kAccessNames = {"token", "open", "off"};
  JsonObject head;
  addTime(head, "now", snapshot.time);
  head.boolean("ok", snapshot.ok())
      .texts("problems", snapshot.problems)
      .texts("blindSpots", snapshot.blindSpots)
      .texts("warnings", snapshot.warnings)
      .text("targetNamespace", snapshot.targetNamespace)
      .text("master", snapshot.master)
      .text("apiAccess", kAccessNames.at(static_cast<std::size_t>(access)));
  // The list is appended in place: with many checks, each copy of it is megabytes.
  LazyText page(snapshot.errorBytes() + (withMeasurements ? snapshot.measurementCount() * kUsualBytesOfNumber : 0));
  page.held() = head.str();
  page.held().pop_back();
  page.held() += R"(,"checks":[)";
  for (const status::CheckStatus& row : snapshot.rows) {
    if (&row != snapshot.rows.data()) page.held() += ',';
    page.appendBulky([&row, now = snapshot.time, length, withMeasurements] {
      return drawCheck(row, now, length, withMeasurements);
    });
  }
  page.held() += "]}";
  return page;
}

}  // namespace kh::web
