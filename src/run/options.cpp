#include "run/options.h"

namespace kh::run {
namespace {

class Reader {
 public:
  Reader(JsonView annotations, Options& options) : annotations_(annotations), options_(options) {}

  [[nodiscard]] std::string_view value(const std::string& name) const {
    return trim(annotations_["kuberhealthy.io/" + name].text());
  }

  void complain(const std::string& name, const std::string& why) {
    options_.problems.push_back("annotation kuberhealthy.io/" + name + ": " + quote(value(name)) +
                                " is ignored: " + why);
  }

  bool flag(const std::string& name) {
    const std::optional<bool> on = parseBoolean(value(name));
    if (!on && !value(name).empty()) complain(name, R"(expected "true" or "false")");
    return on.value_or(false);
  }

 private:
  JsonView annotations_;
  Options& options_;
};

void readSchedule(Reader& reader, Options& options) {
  if (const std::string_view text = reader.value("schedule"); !text.empty()) {
    if (const Expected<Cron> cron = Cron::parse(text)) {
      options.schedule = *cron;
      options.timing = shortHash(text);
    } else {
      reader.complain("schedule", cron.error());
    }
  }
  options.suspended = reader.flag("suspend");
  if (options.suspended) options.timing = "suspended";
}

void readThreshold(Reader& reader, Options& options) {
  const std::string_view text = reader.value("failure-threshold");
  if (text.empty()) return;
  if (const std::int64_t count = parseInteger(text).value_or(0); count >= 1) {
    options.failureThreshold = count;
  } else {
    reader.complain("failure-threshold", "expected a whole number of at least 1");
  }
}

}  // namespace

std::string newRunNowToken(Loop& loop) {
  return formatTime(loop.wall()) + " " + std::to_string(loop.random());
}

std::string runNowPatch(std::string_view token) {
  const JsonObject annotations = JsonObject().text(kRunNowAnnotation, token);
  return JsonObject().object("metadata", JsonObject().object("annotations", annotations)).str();
}

Options readOptions(JsonView annotations, Kind kind) {
  Options options;
  Reader reader(annotations, options);
  const std::string_view judge = reader.value("result-from");
  options.judgedByExitCode = judge == "exit-code";
  if (!judge.empty() && judge != "report" && !options.judgedByExitCode) {
    reader.complain("result-from", "expected exit-code or report");
  }
  if (kind == Kind::Job) {
    options.keep = reader.flag("keep");
    return options;
  }
  readSchedule(reader, options);
  readThreshold(reader, options);
  const std::string& runNow = annotations[kRunNowAnnotation].text();
  if (!runNow.empty()) options.runNow = shortHash(runNow);
  return options;
}

}  // namespace kh::run
