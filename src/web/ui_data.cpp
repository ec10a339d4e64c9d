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

/// Newest first.
std::vector<std::string> podNames(const khstate::Row& row) {
  std::vector<const run::Pod*> pods = row.pods->of(row.workload->meta.key);
  std::ranges::sort(pods, std::greater(), [](const run::Pod* pod) { return pod->meta.created; });
  std::vector<std::string> names;
  names.reserve(pods.size());
  for (const run::Pod* pod : pods) names.push_back(pod->meta.key.name);
  return names;
}

std::optional<WallTime> failingSince(const khstate::Row& row) {
  if (row.ok) return std::nullopt;
  const std::optional<WallTime> first = row.state->tally().failingSince;
  return first || !row.stale ? first : run::quietSince(*row.workload, row.state);
}

std::string drawCheck(const khstate::Row& row, WallTime now) {
  const run::Workload& workload = *row.workload;
  const run::State& state = *row.state;
  const run::History history = state.history();
  const std::string_view verdict = row.ok ? "ok" : "failing";
  JsonObject check;
  check.text("kind", run::namesOf(workload.kind).singular)
      .text("namespace", workload.meta.key.ns)
      .text("name", workload.meta.key.name)
      .text("state", row.visible ? verdict : "pending")
      .texts("errors", row.errors)
      .boolean("executionError", state.result.executionError)
      .boolean("stale", row.stale)
      .boolean("suspended", workload.options.suspended)
      .boolean("running", run::awaitsResult(workload, &state))
      .integer("timeoutMs", std::chrono::ceil<std::chrono::milliseconds>(workload.timeout).count())
      .texts("pods", podNames(row))
      .text("node", state.result.node)
      .raw("runs", drawRuns(history));
  if (workload.mayRepeat() && !workload.options.schedule) {
    check.integer("intervalMs", std::chrono::ceil<std::chrono::milliseconds>(workload.interval).count());
  }
  addTime(check, "failingSince", failingSince(row));
  addTime(check, "nextRun", run::nextDue(workload, &state, now));
  if (const std::optional<double> uptime = history.uptime(now)) check.raw("uptime", std::to_string(*uptime));
  return check.str();
}

}  // namespace

std::string drawUiData(const khstate::Snapshot& snapshot, config::ApiAccess access) {
  constexpr std::array<std::string_view, 3> kAccessNames = {"token", "open", "off"};
  JsonObject head;
  addTime(head, "now", snapshot.time);
  head.boolean("ok", snapshot.ok())
      .texts("problems", snapshot.problems)
      .text("master", snapshot.master)
      .text("apiAccess", kAccessNames.at(static_cast<std::size_t>(access)));
  // The list is appended in place: with many checks, each copy of it is megabytes.
  std::string page = head.str();
  page.pop_back();
  page += R"(,"checks":[)";
  for (const khstate::Row& row : snapshot.rows) {
    if (page.back() != '[') page += ',';
    page += drawCheck(row, snapshot.time);
  }
  page += "]}";
  return page;
}

}  // namespace kh::web
