#pragma once

#include "base/async/asio_loop.h"
#include "kube/auth/access.h"
#include "support/scratch.h"
#include "support/virtual_loop.h"

namespace kh::testing {

using namespace kh::kube;

constexpr const char* execVersion = "client.authentication.k8s.io/v1";

/// What the clients under test were asked to do. Each response's body is the request's Authorization header.
struct Wire {
  std::vector<Endpoint> endpoints;
  std::vector<HttpRequest> requests;
  std::string rejected = "Bearer revoked";
  int rejection = 401;
  Duration latency = 0s;
};

class EchoClient final : public HttpClient {
 public:
  EchoClient(Loop& loop, Wire& wire) : loop_(loop), wire_(wire) {}

  Handle send(HttpRequest request, OnResponse done) override { return stream(request, {}, done); }
  Handle stream(HttpRequest request, BodyStream body, OnResponse done) override {
    wire_.requests.push_back(request);
    return loop_.after(wire_.latency, [this, header = request.headers["authorization"], body, done] {
      const HttpResponse response{.status = header == wire_.rejected ? wire_.rejection : 200, .body = header};
      if (response.ok() && body.onData) body.onData(header);
      done(response);
    });
  }
  void dropIdleConnections() override {}

 private:
  Loop& loop_;
  Wire& wire_;
};

template <typename LoopType>
struct Rig {
  LoopType loop;
  Scratch folder;
  Wire wire;
  HttpClientFactory factory = [this](const Endpoint& endpoint) {
    wire.endpoints.push_back(endpoint);
    return std::make_unique<EchoClient>(loop, wire);
  };
  AccessOptions options{.environment = environmentOf({}), .serviceAccountDirectory = folder.path("account")};

  Expected<Access> find() { return findAccess(loop, factory, options); }
  Expected<Access> find(const std::string& kubeconfig) {
    options.kubeconfigFlag = folder.write("kube/config", kubeconfig);
    return find();
  }
};

/// Sends the requests together and returns the last response.
inline HttpResponse get(AsioLoop& loop, HttpClient& client, int count) {
  HttpResponse last;
  std::vector<Handle> handles(count);
  for (Handle& handle : handles) {
    handle = client.send({}, [&](const HttpResponse& response) {
      last = response;
      if (--count == 0) loop.stop();
    });
  }
  loop.run();
  return last;
}

inline HttpResponse get(VirtualLoop& loop, HttpClient& client, HttpRequest request = {}) {
  HttpResponse last;
  const Handle handle = client.send(std::move(request), [&](const HttpResponse& response) { last = response; });
  loop.advance(0s);
  return last;
}

inline std::string kubeconfig(const std::string& user, const std::string& cluster = "server: 'https://api:6443'") {
  return "current-context: main\ncontexts: [{name: main, context: {cluster: c, user: u, namespace: team}}]\n"
         "clusters: [{name: c, cluster: {" +
         cluster + "}}]\nusers: [{name: u, user: {" + user + "}}]\n";
}

inline std::string exec(const std::string& fields) {
  return std::string("exec: {apiVersion: ") + execVersion + ", " + fields + "}";
}

}  // namespace kh::testing
