#include "config/reloader.h"

namespace kh::config {
namespace {

template <typename T>
void keepUntilRestart(const char* key, T& loaded, const T& started) {
  if (std::exchange(loaded, started) != started) {
    log::always(log::Level::Warning, std::string("the new value of ") + key + " takes effect at the next start");
  }
}

Expected<Loaded> loadAgain(const Inputs& inputs) {
  const Expected<std::string> text = readSettingsFile(inputs.flags);
  return text ? loadSettings(inputs, *text) : Error{text.error()};
}

}  // namespace

Reloader::Reloader(Loop& loop, const Inputs& inputs, const std::string& text, Settings settings,
                   std::function<void(const Settings&)> apply)
    : path_(settingsPath(inputs.flags)),
      current_(std::move(settings)),
      apply_(std::move(apply)),
      watcher_(loop, text,
               {.read = std::bind_front(readSettingsFile, inputs.flags),
                .load = std::bind_front(loadSettings, inputs),
                .apply = std::bind_front(&Reloader::reload, this)}),
      influxSecretWatcher_(loop, readInfluxSecret(inputs.environment),
                           {.read = std::bind_front(readInfluxSecret, inputs.environment),
                            .load = [inputs](const std::string& /*secret*/) { return loadAgain(inputs); },
                            .apply = std::bind_front(&Reloader::reload, this)}) {}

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
  // Turning InfluxDB off over a mistake would drop the points that are queued for it.
  if (loaded->influxUnusable) settings.influx = current_.influx;
  current_ = settings;
  log::setLevel(settings.logLevel);
  log::always(log::Level::Info, "reloaded " + path_);
  apply_(settings);
}

}  // namespace kh::config
