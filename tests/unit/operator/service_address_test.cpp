#include "operator/service_address.h"
#include "support/builders.h"
#include "support/catch.h"
#include "support/scratch.h"
#include "support/virtual_loop.h"

using namespace kh;
using namespace kh::testing;

namespace {

class Probed final : public HttpClient {
 public:
  Probed(Loop& loop, bool answers) : loop_(loop), answers_(answers) {}
  Handle send(HttpRequest /*request*/, OnResponse done) override {
    return loop_.after(0s, [this, done] { done({.status = answers_ ? 200 : 0}); });
  }
  Handle stream(HttpRequest /*request*/, BodyStream /*body*/, OnResponse /*done*/) override { return {}; }
  void dropIdleConnections() override {}

 private:
  Loop& loop_;
  bool answers_;
};

struct Service {
  VirtualLoop loop;
  config::Settings settings{.podNamespace = "ops", .reportingUrl = "http://my-kh.ops.svc.cluster.local/x"};
  Texts inDns;
  std::string answeringAt = "http://10.96.0.1:80";
  std::string host;
  Texts alias;
  std::optional<ServiceAddress> address;

  void start() {
    const auto makeClient = [this](const Endpoint& at) {
      return std::make_unique<Probed>(loop, at.url == answeringAt);
    };
    address.emplace(ServiceAddress::Parts{loop, settings, environmentOf({{"MY_KH_SERVICE_HOST", "10.96.0.1"}}),
                                          [this](const std::string&) { return inDns; }, makeClient},
                    [this](const std::string& name, const Texts& addresses) {
                      host = name;
                      alias = addresses;
                    });
  }
};

}  // namespace

TEST_CASE_METHOD(Service, "the Service's address is known with no DNS, and follows DNS where there is some") {
  start();
  loop.advance(1min);
  CHECK(alias == Texts{"10.96.0.1"});
  inDns = {"fd00::2", "10.96.0.2"};
  answeringAt = "http://10.96.0.2:80";
  loop.advance(5s);
  CHECK(alias == Texts{"10.96.0.2", "fd00::2"});
  inDns.clear();
  loop.advance(1h);
  CHECK(alias == Texts{"10.96.0.2", "fd00::2"});
}

TEST_CASE_METHOD(Service, "an address that neither DNS nor an answer bears out is not used until one does") {
  const std::string own = std::exchange(answeringAt, {});
  start();
  loop.advance(10s);
  CHECK(alias.empty());
  answeringAt = own;
  loop.advance(5s);
  CHECK(alias == Texts{"10.96.0.1"});
}

TEST_CASE_METHOD(Service, "the alias is a name that the API server takes, however the URL spells it") {
  settings.reportingUrl = "http://My-KH.Ops.svc.cluster.local./x";
  start();
  CHECK(host == "my-kh.ops.svc.cluster.local");
}

TEST_CASE_METHOD(Service, "only a Service's name gets an address, and only while the setting is on") {
  const auto [url, wanted] = GENERATE(table<std::string, bool>({{"http://my-kh.ops/x", true},
                                                                {"https://kh.other.svc:8443/x?a", true},
                                                                {"https://status.example.com/x", false},
                                                                {"http://example.com/x", false},
                                                                {"http://my_kh.ops.svc/x", false},
                                                                {"http://10.0.0.1/x", false}}));
  settings.reportingUrl = url;
  inDns = {"10.96.0.2"};
  start();
  loop.advance(1s);
  CHECK(alias == (wanted ? inDns : Texts{}));
  settings.reportingHostAlias = false;
  loop.advance(5s);
  CHECK(alias.empty());
}
