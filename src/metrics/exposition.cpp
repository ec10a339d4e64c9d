#include "metrics/exposition.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <limits>
#include <sstream>

#include "metrics/labels.h"

namespace kh::metrics {
namespace {

using khstate::Row;
using prometheus::ClientMetric;
using Series = std::vector<ClientMetric>;

template <typename Number>
ClientMetric sample(Number number, std::vector<ClientMetric::Label> labels = {}) {
  const auto value = static_cast<double>(number);
  return {.label = std::move(labels), .counter = {value}, .gauge = {value}};
}

/// Writes family by family, so that the series of one can be reused for the next.
class Page {
 public:
  void add(const std::string& name, std::string help, Series series) { addKeeping(name, std::move(help), series); }

  void addKeeping(const std::string& name, std::string help, Series& series) {
    if (series.empty()) return;
    using enum prometheus::MetricType;
    std::vector<prometheus::MetricFamily> family(1);
    family[0] = {
        .name = "kuberhealthy_" + name, .help = std::move(help), .type = name.ends_with("_total") ? Counter : Gauge};
    if (!series[0].histogram.bucket.empty()) family[0].type = Histogram;
    family[0].metric.swap(series);
    prometheus::TextSerializer().Serialize(out_, family);
    family[0].metric.swap(series);
  }

  std::string finish() { return std::move(out_).str(); }

 private:
  std::ostringstream out_;
};

/// The series of every shown check, or of every shown job.
class RowSeries {
 public:
  RowSeries(Page& page, const khstate::Snapshot& snapshot, bool jobs, const config::MetricsSettings& settings)
      : page_(page), settings_(settings) {
    for (const Row& row : snapshot.rows) {
      if (row.visible && (row.workload->kind == run::Kind::Job) == jobs) rows_.push_back(&row);
    }
    series_.reserve(rows_.size());
    for (const Row* row : rows_) {
      const kube::Key& key = row->workload->meta.key;
      const bool bareName = row->workload->kind == run::Kind::HealthCheck;
      series_.push_back(sample(0, {{"check", bareName ? key.name : key.str()}, {"namespace", key.ns}}));
      for (const auto& [name, value] : exportedLabels(row->workload->labels, settings)) {
        series_.back().label.push_back({name, value});
      }
    }
  }

  template <typename ValueOf>
  void add(const std::string& name, std::string help, ValueOf valueOf) {
    for (std::size_t index = 0; index < rows_.size(); ++index) {
      series_[index].counter.value = series_[index].gauge.value = static_cast<double>(valueOf(*rows_[index]));
    }
    page_.addKeeping(name, std::move(help), series_);
  }

  /// It adds labels, so it comes last.
  void addStatus(const std::string& name, std::string help) {
    for (std::size_t index = 0; index < rows_.size(); ++index) {
      const Row& row = *rows_[index];
      auto& labels = series_[index].label;
      const auto status = labels.insert(labels.begin() + 2, {"status", row.ok ? "1" : "0"});
      if (!settings_.suppressErrorLabel) {
        labels.insert(status + 1, {"error", errorLabel(row.errors, settings_.errorLabelMaxLength)});
      }
    }
    add(name, std::move(help), [](const Row& row) { return row.ok; });
  }

 private:
  Page& page_;
  const config::MetricsSettings& settings_;
  std::vector<const Row*> rows_;
  Series series_;
};

double runSeconds(const Row& row) {
  return row.state->result.seconds();
}

void addChecks(Page& page, const khstate::Snapshot& snapshot, const config::MetricsSettings& settings) {
  RowSeries checks(page, snapshot, false, settings);
  checks.add("check_duration_seconds", "How long the check's last run took.", runSeconds);
  checks.add("check_consecutive_failures", "How many of the check's latest runs failed in a row.",
             [](const Row& row) { return row.state->tally().failuresInARow; });
  checks.add("check_success_total", "Runs of the check that passed.",
             [](const Row& row) { return row.state->tally().successes; });
  checks.add("check_failure_total", "Runs of the check that failed.",
             [](const Row& row) { return row.state->tally().failures; });
  checks.add("check_seconds_since_success", "Seconds since the check last passed; -1 if it never has.",
             [now = unixSeconds(snapshot.time)](const Row& row) {
               const std::optional<WallTime> last = row.state->tally().lastSuccess;
               return last ? std::max<std::int64_t>(now - unixSeconds(*last), 0) : -1;
             });
  checks.add("check_execution_error", "1 if the check's last run could not be made, as against ran and failed.",
             [](const Row& row) { return row.state->result.executionError; });
  checks.add("check_stale", "1 if the check has missed too many due times.", [](const Row& row) { return row.stale; });
  checks.addStatus("check", "1 if the check passes, 0 if it fails.");
}

void addJobs(Page& page, const khstate::Snapshot& snapshot, const config::MetricsSettings& settings) {
  RowSeries jobs(page, snapshot, true, settings);
  jobs.add("job_duration_seconds", "How long the job's run took.", runSeconds);
  jobs.addStatus("job", "1 if the job passed, 0 if it failed.");
}

ClientMetric histogramOf(const RunDurations& durations) {
  ClientMetric metric{.histogram = {.sample_count = durations.count, .sample_sum = durations.sum}};
  for (std::size_t index = 0; index < RunDurations::kBounds.size(); ++index) {
    metric.histogram.bucket.push_back({durations.atMost.at(index), RunDurations::kBounds.at(index)});
  }
  metric.histogram.bucket.push_back({durations.count, std::numeric_limits<double>::infinity()});
  return metric;
}

void addReplica(Page& page, const Figures& figures) {
  page.add("controller_leader", "1 on the replica that does the master's work.", {sample(figures.isMaster)});
  page.add("master_last_change_timestamp_seconds", "When this replica last saw the master change.",
           {sample(unixSeconds(figures.masterChangedAt))});
  if (figures.takeover) {
    page.add("master_takeover_duration_seconds", "How long the role had been vacant when this replica last took it.",
             {sample(inSeconds(*figures.takeover))});
  }
  page.add("scheduler_due_checks", "Runs that are due and wait for their turn to start.", {sample(figures.dueChecks)});
  page.add("scheduler_loop_duration_seconds", "How long the latest scheduling decision took.",
           {sample(inSeconds(figures.lastDecision))});
  page.add("check_run_duration_seconds", "How long runs took, of those that this replica saw end.",
           {histogramOf(figures.runDurations)});
  page.add("reaper_last_sweep_duration_seconds", "How long the reapers last took to choose what to delete.",
           {sample(inSeconds(figures.lastSweep))});

  Series reaped;
  for (std::size_t index = 0; index < run::kReapReasons.size(); ++index) {
    reaped.push_back(sample(figures.reapedPods.at(index), {{"reason", std::string(run::kReapReasons.at(index))}}));
  }
  page.add("reaper_deleted_pods_total", "Checker pods that this replica's reaper deleted.", std::move(reaped));
  Series requests;
  for (const auto& [kind, count] : figures.apiRequests) {
    requests.push_back(sample(count, {{"verb", kind.first}, {"code", std::to_string(kind.second)}}));
  }
  page.add("api_requests_total", "Requests to the API server. Code 0 is no answer.", std::move(requests));
}

void addInflux(Page& page, const influx::Figures& figures) {
  page.add("influx_points_written_total", "Points that InfluxDB took.", {sample(figures.written)});
  page.add("influx_points_queued", "Points that wait for InfluxDB.", {sample(figures.queued)});
  page.add("influx_points_dropped_total", "Points that InfluxDB refused, or that overflowed the queue.",
           {sample(figures.dropped)});
  page.add("influx_write_errors_total", "Requests to InfluxDB that failed.", {sample(figures.failedWrites)});
}

}  // namespace

std::string draw(const khstate::Snapshot& snapshot, const Figures& figures, const config::MetricsSettings& settings) {
  Page page;
  page.add("running", "1 while checks can run: there is a master, and the API server answers.",
           {sample(snapshot.running, {{"current_master", snapshot.master}})});
  page.add("cluster_state", "1 while the status page says OK.", {sample(snapshot.ok())});
  addChecks(page, snapshot, settings);
  addJobs(page, snapshot, settings);
  addReplica(page, figures);
  addInflux(page, figures.influx);
  return page.finish();
}

}  // namespace kh::metrics
