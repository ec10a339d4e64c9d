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
      seen_(handled_),
      timer_(loop.after(kPollInterval, [this] { poll(); })) {}

void Reloader::poll() {
  const Expected<std::string> file = readSettingsFile(inputs_.flags);
  const std::string found = file ? shortHash(*file) : file.error();
  const bool steady = std::exchange(seen_, found) == found;
  timer_ = loop_.after(steady ? kPollInterval : kSecondLook, [this] { poll(); });
  if (steady && std::exchange(handled_, found) != found) reload(file);
}

void Reloader::reload(const Expected<std::string>& file) {
  Expected<Loaded> loaded = file ? loadSettings(inputs_, *file) : Error{file.error()};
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
