#include "http/url.h"
#include "support/catch.h"

using namespace kh;

TEST_CASE("a link is sent escaped, and shown without its secrets") {
  const Expected<Link> link = parseLink("https://me:secret@[::1]:8443/a b/%41?key=secret&c=\"#part");
  REQUIRE(link);
  CHECK(link->origin == "https://me:secret@[::1]:8443");
  CHECK(link->target == "/a%20b/%41?key=secret&c=%22");
  CHECK(link->shown == "https://[::1]:8443/a%20b/%41");
  CHECK(parseLink("http://shop?a")->target == "/?a");
  CHECK(!parseLink("shop/page"));
}

TEST_CASE("a URL is taken apart, though its password is not escaped") {
  const Expected<Url> url = parseUrl("HTTPS://me:p@ss%21;%A3@influx_db:8443/base/");
  REQUIRE(url);
  CHECK(url->user == "me");
  CHECK(url->password == "p@ss!;\xA3");
  CHECK(parseUrl("http://me:100%@host")->password == "100%");
  CHECK(url->withoutAccount() == "https://influx_db:8443/base");
  CHECK(parseUrl("http://[fd00::1]")->host == "fd00::1");
  for (const auto* text : {"http://me:secret/x@host", "http://host:65536", "http://::1", "http://[::1", "http://host:0",
                           "http://[10.0.0.5]:81"}) {
    const Expected<Url> refused = parseUrl(text);
    REQUIRE_FALSE(refused);
    CHECK_THAT(refused.error(), !mentions("secret"));
  }
}

TEST_CASE("a relative link is resolved as RFC 3986 says") {
  const Expected<Link> from = parseLink("http://me:pw@a/b/c?q");
  const StringMap leadsTo = {{"d", "http://me:pw@a/b/d"},
                             {"../d e", "http://me:pw@a/d%20e"},
                             {"?r=http://x", "http://me:pw@a/b/c?r=http://x"},
                             {"/f?q=a%2Fb%25", "http://me:pw@a/f?q=a%2Fb%25"},
                             {"//z:81", "http://z:81/"},
                             {"https://z/./d#part", "https://z/d"}};
  for (const auto& [reference, url] : leadsTo) {
    const Expected<Link> link = resolveLink(*from, reference);
    CHECK((link ? link->origin + link->target : link.error()) == url);
  }
  CHECK_FALSE(resolveLink(*from, "ftp://z/"));
}

TEST_CASE("a request's target is cut into path and query") {
  const StringMap paths = {{"", "/"},
                           {"/?a=/b", "/"},
                           {"/externalCheckStatus/", "/externalCheckStatus"},
                           {"//externalCheckStatus", "/externalCheckStatus"},
                           {"http://kh:80/api/run?a", "/api/run"},
                           {"http://kh", "/"}};
  for (const auto& [target, path] : paths) CHECK(parseTarget(target).path == path);
  const RequestTarget target = parseTarget("/?namespace=a%2Cb&namespace=c&&flag&odd=%zz=");
  CHECK(target.query == StringMap{{"namespace", "a,b"}, {"flag", ""}, {"odd", "%zz="}});
  CHECK(target.parameter("missing").empty());
}
