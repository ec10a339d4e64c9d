#include "http/client/proxy.h"
#include "http/url.h"
#include "support/catch.h"
#include "support/scratch.h"

using namespace kh;
using namespace kh::testing;

TEST_CASE("proxies are chosen as kubectl chooses them") {
  const auto proxied = [](const std::string& server, const std::string& exempt) {
    const auto variables = environmentOf({{"https_proxy", "proxy:3128"}, {"NO_PROXY", exempt}});
    return valueOf(chooseProxy(valueOf(parseUrl(server)), "", variables)) == "http://proxy:3128";
  };
  for (const auto* server : {"http://api", "https://localhost", "https://127.0.0.2", "https://[::1]"}) {
    CHECK_FALSE(proxied(server, ""));
  }
  for (const auto* exempt : {"*", "a.test", ".A.test", "*.a.test", "x, api.a.test:443"}) {
    CHECK_FALSE(proxied("https://api.a.test", exempt));
  }
  for (const auto* exempt : {"", "pi.a.test", ".api.a.test", "a.test:6443", ":443"}) {
    CHECK(proxied("https://api.a.test", exempt));
  }
  CHECK_FALSE(proxied("https://10.1.2.3", "10.0.0.0/15"));
  CHECK(proxied("https://10.1.2.3", "10.0.0.0/16,2.3,10.1.2.3/99,::/0"));
  for (const auto* exempt : {"fd00::/8", "fd00:0::1", "[fd00::1]:443"})
    CHECK_FALSE(proxied("https://[fd00::1]", exempt));
}

TEST_CASE("no part of a proxy's password is taken for its host") {
  const Url server = valueOf(parseUrl("https://api"));
  for (const auto* proxy : {"me:1/secret@proxy", "http://me:a@secret/b@proxy", "me:1?secret@proxy", "a%2Fsecret"}) {
    const Expected<std::string> chosen = chooseProxy(server, proxy, environmentOf({}));
    REQUIRE_FALSE(chosen);
    CHECK(chosen.error().find("secret") == std::string::npos);
  }
  CHECK(valueOf(chooseProxy(server, "me:a@b@proxy/", environmentOf({}))) == "http://me:a@b@proxy/");
}
