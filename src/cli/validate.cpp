#include <algorithm>

#include "cli/commands.h"
#include "cli/manifest_review.h"
#include "config/load.h"

namespace kh::cli {
namespace {

constexpr std::size_t kLargestFile = std::size_t{16} << 20U;

bool isManifest(const yaml::NodePtr& document) {
  return std::ranges::any_of(document->entries, [](const yaml::Entry& entry) {
    const std::string key = lowerCase(entry.key);
    return key == "kind" || key == "apiversion" || key == "metadata" || key == "spec";
  });
}

/// Prints what it finds in one file, as `file:line: error: ...`.
class Validator {
 public:
  Validator(std::string path, bool strict) : path_(std::move(path)), strict_(strict) {}

  /// False if the file has an error.
  bool validate() {
    const Expected<std::string> text = readFile(path_ == "-" ? "/dev/stdin" : path_, kLargestFile);
    if (!text) {
      say({.message = text.error()});
      return false;
    }
    const auto documents = yaml::parse(*text);
    if (!documents) {
      sayLocated(documents.error(), "line ", true);
    } else if (documents->empty()) {
      say({.message = "it is empty, or has only comments"});
    } else if (std::ranges::any_of(*documents, isManifest)) {
      for (const yaml::NodePtr& document : *documents) validateObject(*document);
      if (!judged_) say({.error = false, .message = "it has no check, job or settings of Kuberhealthy's"});
    } else {
      validateSettings(*text);
    }
    return sound_;
  }

 private:
  void say(const Finding& finding) {
    if (finding.error || strict_) sound_ = false;
    const std::string place = finding.line > 0 ? path_ + ":" + std::to_string(finding.line) : path_;
    printLine(stdout, printable(place + (finding.error ? ": error: " : ": warning: ") + finding.message));
  }

  /// Takes the line from a message that begins with `<prefix><line>: `.
  void sayLocated(std::string_view message, std::string_view prefix, bool error) {
    if (message.starts_with(prefix)) message.remove_prefix(prefix.size());
    const std::size_t end = message.find(": ");
    const auto line = parseInteger(message.substr(0, end));
    say({.line = static_cast<int>(line.value_or(0)),
         .error = error,
         .message = std::string(trim(line ? message.substr(end + 2) : message))});
  }

  void validateObject(const yaml::Node& object) {
    const std::string& kindName = object["kind"].text;
    for (const run::Kind kind : {run::Kind::KhCheck, run::Kind::KhJob, run::Kind::HealthCheck}) {
      // Other projects have a HealthCheck too.
      const bool foreign = kind == run::Kind::HealthCheck && !isOurGroup(object);
      if (kindName != run::namesOf(kind).kind || foreign) continue;
      judged_ = true;
      const Review review = reviewManifest(object, kind);
      for (const Finding& finding : review.findings) say(finding);
      if (std::ranges::none_of(review.findings, &Finding::error))
        printLine(stdout, printable(path_ + ": " + review.summary));
      return;
    }
    const yaml::Node& settings = object["data"]["kuberhealthy.yaml"];
    if (kindName.ends_with("List")) {
      for (const yaml::NodePtr& item : object["items"].items) validateObject(*item);
    } else if (kindName == "ConfigMap" && settings.kind == yaml::Node::Kind::Scalar) {
      // Moved down to where it stands in the file, for the sake of the line numbers.
      validateSettings(std::string(settings.line, '\n') + settings.text);
    } else if (kindName.empty() || (isOurGroup(object) && kindName != "KuberhealthyState")) {
      judged_ = true;
      say({.line = object.line,
           .message = "kind is " + quote(kindName) + "; expected KuberhealthyCheck, KuberhealthyJob or HealthCheck"});
    }
  }

  static bool isOurGroup(const yaml::Node& object) {
    const std::string& version = object["apiVersion"].text;
    return version.starts_with("comcast.github.io") || version.starts_with("kuberhealthy.");
  }

  void validateSettings(const std::string& text) {
    judged_ = true;
    // Stands in for the pod: its name, its namespace and the secret that belongs in a variable.
    const auto environment = [](std::string_view name) {
      return name == "KH_INFLUX_TOKEN" ? std::optional<std::string>("token") : std::nullopt;
    };
    const auto loaded = config::loadSettings(
        {.flags = {.configFile = path_}, .environment = environment, .hostName = "pod", .accountNamespace = "default"},
        text);
    if (!loaded) {
      say({.message = loaded.error()});
      return;
    }
    for (const config::Problem& problem : loaded->problems)
      sayLocated(problem.message, path_ + ":", problem.level >= log::Level::Error);
    if (loaded->problems.empty()) printLine(stdout, printable(path_ + ": the settings are usable"));
  }

  std::string path_;
  bool strict_;
  bool sound_ = true;
  bool judged_ = false;
};

}  // namespace

int validate(const ValidateOptions& options) {
  bool sound = true;
  for (const std::string& file : options.files) sound = Validator(file, options.strict).validate() && sound;
  return sound ? 0 : kFailed;
}

}  // namespace kh::cli
