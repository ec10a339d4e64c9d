#include "config/reloader.h"

namespace kh::config {
namespace {

constexpr Duration kPollInterval = 3s;
// A file that is rewritten in place can be caught half written, so a change must be seen twice.
constexpr Duration kSecondLook = 300ms;

template <typename T>
void keepUntilRestart(const char* key, T& loaded, const T& started) {
  if (std::exchange(loaded, started) != started) {
    log::always(log::Level::Warning, std::string("the new value of ") + key + " takes effect at the next start");
  }
}

}  // namespace

Reloader::Reloader(Loop& loop, Inputs inputs, const std::string& text, Settings settings,
                   std::function<void(const Settings&)> apply)
    : loop_(loop),
      inputs_(std::move(inputs)),
      current_(std::move(settings)),
      apply_(std::move(apply)),
      handled_(shortHash(text)),
      seen_(handled_) {
  pollAfter(kPollInterval);
}

// In the background: a volume can hang, and a large file takes a while to parse.
void Reloader::pollAfter(Duration delay) {
  work_ = loop_.after(delay, [this] {
    work_ = inBackground(
        loop_, [flags = inputs_.flags] { return readSettingsFile(flags); },
        [this](Expected<std::string> file) { notice(std::move(file)); });
  });
}

void Reloader::notice(Expected<std::string> file) {
  const std::string found = file ? shortHash(*file) : file.error();
  const bool steady = std::exchange(seen_, found) == found;
  if (!steady || std::exchange(handled_, found) == found) {
    pollAfter(steady ? kPollInterval : kSecondLook);
    return;
  }
  const auto load = [inputs = inputs_, file = std::move(file)]() -> Expected<Loaded> {
    return file ? loadSettings(inputs, *file) : Error{file.error()};
  };
  work_ = inBackground(loop_, load, [this](Expected<Loaded> loaded) {
    pollAfter(kPollInterval);
    reload(std::move(loaded));
  });
}

void Reloader::reload(Expected<Loaded> loaded) {
  if (!loaded) {
    log::always(log::Level::Error, "keeping the last good settings: " + loaded.error());
    return;
  }
  for (const Problem& problem : loaded->problems) log::always(problem.level, problem.message);
  Settings& settings = loaded->settings;
  keepUntilRestart("listenAddress", settings.listenAddress, current_.listenAddress);
  keepUntilRestart("kubeConfigFile", settings.kubeConfigFile, current_.kubeConfigFile);
  keepUntilRestart("enableForceMaster", settings.forceMaster, current_.forceMaster);
  // Turning it off would drop the points that wait.
  if (loaded->influxUnusable) settings.influx = current_.influx;
  current_ = settings;
  log::setLevel(settings.logLevel);
  log::always(log::Level::Info, "reloaded " + settingsPath(inputs_.flags));
  apply_(settings);
}

}  // namespace kh::config
