#include "operator/process.h"

#include "base/asio_loop.h"
#include "base/log.h"
#include "base/rest_client.h"
#include "config/load.h"
#include "config/reloader.h"
#include "kube/access.h"
#include "operator/operator.h"
#include "operator/shutdown.h"
#include "web/server.h"

namespace kh::control {
namespace {

int cannotStart(const std::string& why) {
  log::always(log::Level::Error, "cannot start: " + why);
  return 1;
}

}  // namespace

int runOperator(config::Flags flags, const std::string& version) {
  log::initialize();
  const config::Inputs inputs = config::processInputs(std::move(flags));
  const Expected<std::string> file = config::readSettingsFile(inputs.flags);
  if (!file) return cannotStart(file.error());
  const Expected<config::Loaded> loaded = config::loadSettings(inputs, *file);
  if (!loaded) return cannotStart(loaded.error());
  const config::Settings& settings = loaded->settings;
  log::setLevel(settings.logLevel);
  for (const config::Problem& problem : loaded->problems) log::always(problem.level, problem.message);

  AsioLoop loop;
  const HttpClientFactory makeClient = [&loop](const Endpoint& endpoint) { return makeRestClient(loop, endpoint); };
  const Expected<kube::Access> access = kube::findAccess(loop, makeClient,
                                                         {.kubeconfigFlag = inputs.flags.kubeconfig,
                                                          .kubeconfigSetting = settings.kubeConfigFile,
                                                          .environment = inputs.environment});
  if (!access) return cannotStart(access.error());

  // Outside a cluster, the Service's name means nothing.
  const bool reachesService =
      !inputs.accountNamespace.empty() || settings.reportingUrl.find(".svc") == std::string::npos;
  Operator replica(loop, *access->client, reachesService ? makeClient({.url = settings.reportingUrl}) : nullptr,
                   makeClient, settings);
  const config::Reloader reloader(loop, inputs, *file, settings,
                                  [&replica](const config::Settings& changed) { replica.reconfigure(changed); });
  const auto server = web::listen(loop, settings.listenAddress, [&replica](web::Request request, web::Respond respond) {
    replica.handle(std::move(request), std::move(respond));
  });
  if (!server) return cannotStart(server.error());
  log::always(log::Level::Info, "kuberhealthy " + version + " is " + settings.podName + ", listens on port " +
                                    std::to_string((*server)->port()) + " and uses " + access->description);

  std::optional<Shutdown> shutdown;
  loop.onTermination([&] {
    if (shutdown) {
      loop.stop();
      return;
    }
    log::always(log::Level::Info, "shutting down; open runs are left to the next master");
    shutdown.emplace(loop, replica, std::vector{server->get()}, settings.terminationGracePeriod,
                     [&loop] { loop.stop(); });
  });
  loop.run();
  return 0;
}

}  // namespace kh::control
