#pragma once

#include <functional>
#include <string>

#include "base/loop.h"
#include "config/load.h"

namespace kh::config {

/// Follows the settings file by reading it, which sees a ConfigMap's symlink swap as well as an edit.
/// While the file is unusable, the last good settings stay.
class Reloader : public Pinned {
 public:
  /// `text` is the file as it was at start-up, and `settings` what came of it.
  Reloader(Loop& loop, Inputs inputs, const std::string& text, Settings settings,
           std::function<void(const Settings&)> apply);

 private:
  void notice(Expected<std::string> file);
  void pollAfter(Duration delay);
  void reload(Expected<Loaded> loaded);

  Loop& loop_;
  Inputs inputs_;
  Settings current_;
  std::function<void(const Settings&)> apply_;
  /// What we last acted on and what the last poll found: a hash of the text, or why it could not be read.
  std::string handled_;
  std::string seen_;
  Handle work_;
};

}  // namespace kh::config
