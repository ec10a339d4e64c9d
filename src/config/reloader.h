#pragma once

#include <functional>
#include <string>

#include "base/file_watcher.h"
#include "config/load.h"

namespace kh::config {

/// Follows the settings file and InfluxDB's Secret. While either is unusable, the last good settings stay.
class Reloader : public Immovable {
 public:
  /// `text` is the file as it was at start-up, and `settings` what came of it.
  Reloader(Loop& loop, const Inputs& inputs, const std::string& text, Settings settings,
           std::function<void(const Settings&)> apply);

 private:
  void reload(Expected<Loaded> loaded);

  std::string path_;
  Settings current_;
  std::function<void(const Settings&)> apply_;
  FileWatcher<Loaded> watcher_;
  FileWatcher<Loaded> influxSecretWatcher_;
};

}  // namespace kh::config
