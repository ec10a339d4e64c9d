#include <algorithm>

#include "base/format/cron.h"
#include "checks/catalog.h"
#include "http/client/blocking.h"

namespace kh::checks {
namespace {

constexpr kube::Resource kCronJobs{.root = "/apis/batch/v1", .plural = "cronjobs"};

using NextTime = std::function<WallTime(WallTime)>;

Expected<NextTime> readSchedule(JsonView spec, const std::string& usualZone) {
  std::string text(trim(spec["schedule"].text()));
  std::string zoneName = spec["timeZone"] ? spec["timeZone"].text() : usualZone;
  // Kubernetes no longer takes these in a new CronJob, and still obeys them in an old one.
  if (text.starts_with("TZ=") || text.starts_with("CRON_TZ=")) {
    const std::size_t space = std::min(text.find(' '), text.size());
    zoneName = text.substr(text.find('=') + 1, space - text.find('=') - 1);
    text = trim(text.substr(space));
  }
  if (constexpr std::string_view kEvery = "@every "; text.starts_with(kEvery)) {
    const Duration period = parseDuration(trim(text.substr(kEvery.size()))).value_or(0s);
    return NextTime([period](WallTime time) { return after(time, period); });
  }
  const Expected<TimeZone> zone = zoneName.empty() ? TimeZone() : TimeZone::find(zoneName);
  if (!zone) throw Failure(zone.error());
  const Expected<Cron> cron = Cron::parse(text, *zone);
  if (!cron) return Error{cron.error()};
  return NextTime([schedule = *cron](WallTime time) { return schedule.next(time); });
}

struct Overdue {
  kube::Key key;
  NextTime next;
  WallTime since;
  std::string why;
  /// With a starting deadline, a time that passed while it was suspended or on another schedule is not made up for.
  bool mayHaveBeenEdited = false;
};

/// Read apart, as our client leaves out managedFields, which alone say when that was.
WallTime lastEditOf(Context& context, const kube::Key& key) {
  const JsonDocument cronJob(awaitResponse(context.steps, "reading cronjob " + key.str(), context.cluster().http(),
                                           {.target = kCronJobs.path(key)})
                                 .body);
  WallTime last;
  for (const JsonView entry : cronJob.root()["metadata"]["managedFields"].items()) {
    const JsonView spec = entry["fieldsV1"]["f:spec"];
    if (spec["f:suspend"] || spec["f:schedule"] || spec["f:timeZone"])
      last = std::max(last, entry["time"].time().value_or(last));
  }
  return last;
}

}  // namespace

void checkCronJob(Context& context) {
  const WallTime now = context.steps.loop().wall();
  const WallTime latest = after(now, -context.variables.duration("GRACE_DURATION", 5min));
  const WallTime longestRunning = after(now, -context.variables.duration("MAX_RUN_DURATION", 24h));
  std::vector<Overdue> overdue;
  const auto judge = [&](JsonView cronJob) {
    const kube::Meta meta = kube::readMeta(cronJob);
    const JsonView spec = cronJob["spec"];
    const JsonView status = cronJob["status"];
    if (spec["suspend"].isTrue() || meta.deleting) return;
    const Expected<NextTime> next = readSchedule(spec, context.variables.text("CONTROLLER_TIME_ZONE", ""));
    if (!next) {
      // The API server has read it, so this is one such as the 31st of February.
      Context::say("passing over cronjob " + meta.key.str() + ": " + next.error());
      return;
    }
    const std::optional<WallTime> last = status["lastScheduleTime"].time();
    WallTime since = last.value_or(meta.created);
    // Under Forbid, a time that comes while a job runs is put off by design.
    const bool forbids = spec["concurrencyPolicy"].text() == "Forbid";
    const bool heldUp = forbids && !status["active"].items().empty();
    if (forbids) since = std::max(since, status["lastSuccessfulTime"].time().value_or(since));
    context.addTarget(meta.key.str(), true);
    if ((*next)(since) > latest || (heldUp && since > longestRunning)) return;
    overdue.push_back(
        {.key = meta.key,
         .next = *next,
         .since = since,
         .why = (last ? "it was last started at " + formatTime(*last) : "it has never been started") +
                (heldUp ? ", and that job still runs" : ""),
         .mayHaveBeenEdited = spec["startingDeadlineSeconds"] && cronJob["metadata"]["generation"].integer() > 1});
  };
  context.cluster().forEach(
      {.resource = kCronJobs, .ns = context.variables.text("NAMESPACE", "")}, [&](JsonView cronJob) {
        try {
          judge(cronJob);
        } catch (const Failure& failure) {
          context.fail("cannot judge cronjob " + kube::readKey(cronJob).str() + ": " + failure.what());
        }
      });
  for (const Overdue& each : overdue) {
    const WallTime due =
        each.next(each.mayHaveBeenEdited ? std::max(each.since, lastEditOf(context, each.key)) : each.since);
    if (due > latest) continue;
    context.addTarget(each.key.str(), false,
                      {{"overdue_seconds", static_cast<double>(unixSeconds(now) - unixSeconds(due))}});
    context.fail("cronjob " + each.key.str() + " was due at " + formatTime(due) + ", but " + each.why);
  }
}

}  // namespace kh::checks
