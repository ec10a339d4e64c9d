#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/expected.h"
#include "base/files.h"
#include "base/format/yaml.h"
#include "config/settings.h"

namespace kh::config {

inline constexpr const char* kDefaultConfigFile = "/etc/config/kuberhealthy.yaml";

struct Flags {
  /// Empty for the default file, which alone may be missing.
  std::string configFile;
  std::string kubeconfig;
  std::string only;
  bool debug = false;
  bool forceMaster = false;
  /// --forceMaster=false, which overrules the file.
  bool forceMasterOff = false;
};

/// The sources of settings other than the file.
struct Inputs {
  Flags flags;
  Environment environment;
  std::string hostName;
  /// From the service account; empty outside a cluster.
  std::string accountNamespace;
  /// Set by `validate`, which runs outside the pod and so cannot see the variables that `urlFromEnv` names.
  bool lacksPodsVariables = false;
};

/// Something in the file that was passed over. It never repeats a secret's value.
struct Problem {
  Problem(log::Level severity, const std::string& path, yaml::Mistake what);

  log::Level level;
  yaml::Mistake mistake;
  /// The mistake with its file and line, for the log.
  std::string message;
};

struct Loaded {
  Settings settings;
  std::vector<Problem> problems;
  /// InfluxDB is off because of a mistake, not by choice.
  bool influxUnusable = false;
};

Inputs processInputs(Flags flags);
std::string settingsPath(const Flags& flags);
/// The file's text; empty if the default file is missing.
Expected<std::string> readSettingsFile(const Flags& flags);
/// InfluxDB's password and token from outside the settings file, to tell when they change.
std::string readInfluxSecret(const Environment& environment);
/// A flag overrules a variable, a variable the file, and the file the default.
/// Fails on a bad variable, or on text that is not YAML.
Expected<Loaded> loadSettings(const Inputs& inputs, std::string_view fileText);

}  // namespace kh::config
