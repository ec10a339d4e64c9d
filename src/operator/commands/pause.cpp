#include "base/sequence.h"
#include "operator/commands/commands.h"
#include "web/server.h"

namespace kh::commands {

int pause(std::optional<std::uint16_t> port) {
  AsioLoop loop;
  std::unique_ptr<web::Server> server;
  if (port) {
    const auto answer = [](const web::Request& /*request*/, const web::Respond& respond) {
      respond(web::textResponse(200, "OK"));
    };
    auto listening = web::listen(loop, ":" + std::to_string(*port), answer);
    if (!listening) throw Failure(listening.error());
    server = std::move(*listening);
  }
  loop.onTermination([&loop] { loop.stop(); });
  loop.run();
  return 0;
}

}  // namespace kh::commands
