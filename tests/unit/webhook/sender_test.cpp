#include "webhook/sender.h"
#include "support/builders.h"
#include "support/catch.h"
#include "support/virtual_loop.h"

using namespace kh;
using namespace kh::testing;

TEST_CASE("a change that a webhook refuses is dropped alone, and the URL is never logged") {
  const LogLines log;
  VirtualLoop loop;
  ScriptedHttp* http = nullptr;
  const auto makeClient = [&http](const Endpoint& /*endpoint*/) {
    auto client = std::make_unique<ScriptedHttp>();
    http = client.get();
    return client;
  };
  webhook::Sender sender(loop, webhook::Receiver({.url = "http://localhost/secret"}, makeClient), 1);
  std::vector<std::shared_ptr<webhook::Delivery>> deliveries;
  for (int index = 0; index < 20; ++index) {
    deliveries.push_back(
        std::make_shared<webhook::Delivery>(webhook::Delivery{.change = {.id = index == 7 ? "poison" : "fine"}}));
    sender.add(deliveries.back());
  }

  for (int second = 0; second < 120; ++second) {
    loop.advance(1s);
    if (http->sent.empty() || !http->last().open) continue;
    http->last().end({.status = http->last().request.body.find("poison") == std::string::npos ? 200 : 400});
  }

  CHECK(std::tuple(sender.counts().written, sender.counts().dropped, sender.counts().queued) ==
        std::tuple(19U, 1U, 0U));
  CHECK_THAT(join(log.lines, "\n"), mentions("status 400") && !mentions("secret"));
}
