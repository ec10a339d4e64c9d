#include "web/ui_data.h"

#include <algorithm>
#include <array>

#include "run/schedule.h"

namespace kh::web {
namespace {

void addTime(JsonObject& object, std::string_view key, std::optional<WallTime> time) {
  if (time) object.integer(key, time->time_since_epoch().count());
}

std::string drawRuns(const run::History& history) {
  std::string text = "[";
  for (const run::PastRun& run : history.runs()) {
    text.append(text.size() > 1 ? ",[" : "[").append(std::to_string(run.ended.time_since_epoch().count()));
    text.append(1, ',').append(std::to_string(run.took.count()));
    text.append(1, ',').append(std::to_string(static_cast<int>(run.kind))).append(1, ']');
  }
  return text + "]";
}

constexpr std::size_t kListedBytesOfError = 512;
constexpr std::size_t kListedBytesOfCheck = 2048;

void addErrors(JsonObject& check, const khstate::Row& row, ErrorLength length) {
  std::string json = "[";
  bool cut = false;
  for (const std::string_view error : row.errors()) {
    if (length == ErrorLength::Start && json.size() >= kListedBytesOfCheck - kListedBytesOfError) {
      cut = true;
      break;
    }
    const std::string_view shown = length == ErrorLength::Start ? cutUtf8(error, kListedBytesOfError) : error;
    cut = cut || shown.size() < error.size();
    appendJsonString(json += json.size() > 1 ? "," : "", shown);
  }
  check.raw("errors", json + "]").boolean("errorsCut", cut);
}

std::optional<WallTime> failingSince(const khstate::Row& row) {
  if (row.ok) return std::nullopt;
  const std::optional<WallTime> first = row.state->tally().failingSince;
  return first || !row.stale ? first : row.quietSince;
}

std::string drawCheck(const khstate::Row& row, WallTime now, ErrorLength length) {
  const run::Workload& workload = *row.workload;
  const run::State& state = *row.state;
  const run::History history = state.history();
  const std::string_view verdict = row.ok ? "ok" : "failing";
  JsonObject check;
  check.text("kind", run::namesOf(workload.kind).singular)
      .text("namespace", workload.meta.key.ns)
      .text("name", workload.meta.key.name)
      .text("state", row.visible ? verdict : "pending")

      .boolean("executionError", state.result.executionError)
      .boolean("stale", row.stale)
      .boolean("suspended", workload.options.suspended)
      .boolean("running", run::awaitsResult(workload, &state))
      .integer("timeoutMs", std::chrono::ceil<std::chrono::milliseconds>(workload.timeout).count())
      .texts("pods", row.podNames)
      .text("node", state.result.node)
      .raw("runs", drawRuns(history));
  addErrors(check, row, length);
  if (workload.mayRepeat() && !workload.options.schedule) {
    check.integer("intervalMs", std::chrono::ceil<std::chrono::milliseconds>(workload.interval).count());
  }
  addTime(check, "failingSince", failingSince(row));
  addTime(check, "nextRun", run::nextDue(workload, &state, now));
  if (const std::optional<double> uptime = history.uptime(now)) check.raw("uptime", std::to_string(*uptime));
  return check.str();
}

}  // namespace

LazyText drawUiData(const khstate::Snapshot& snapshot, config::ApiAccess access, ErrorLength length) {
  constexpr std::array<std::string_view, 3> kAccessNames = {"token", "open", "off"};
  JsonObject head;
  addTime(head, "now", snapshot.time);
  head.boolean("ok", snapshot.ok())
      .texts("problems", snapshot.problems)
      .text("master", snapshot.master)
      .text("apiAccess", kAccessNames.at(static_cast<std::size_t>(access)));
  // The list is appended in place: with many checks, each copy of it is megabytes.
  LazyText page(snapshot.errorBytes());
  page.held() = head.str();
  page.held().pop_back();
  page.held() += R"(,"checks":[)";
  for (const khstate::Row& row : snapshot.rows) {
    if (&row != snapshot.rows.data()) page.held() += ',';
    page.appendBulky([&row, now = snapshot.time, length] { return drawCheck(row, now, length); });
  }
  page.held() += "]}";
  return page;
}

}  // namespace kh::web
