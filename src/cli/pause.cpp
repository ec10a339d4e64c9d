#include "base/async/blocking_steps.h"
#include "cli/commands.h"
#include "http/server/server.h"

namespace kh::cli {

int pause(std::optional<std::uint16_t> port) {
  AsioLoop loop;
  std::unique_ptr<http::Server> server;
  if (port) {
    const auto answer = [](const http::Request& /*request*/, const http::Respond& respond) {
      respond(http::textResponse(200, "OK"));
    };
    auto listening = http::listen(loop, ":" + std::to_string(*port), answer);
    if (!listening) throw Failure(listening.error());
    server = std::move(*listening);
  }
  loop.onTermination([&loop] { loop.stop(); });
  loop.run();
  return 0;
}

}  // namespace kh::cli
