#pragma once

#include <list>

#include "kube/api.h"
#include "kube/cache/listing.h"
#include "support/builders.h"
#include "support/catch.h"
#include "support/virtual_loop.h"

namespace kh::testing {

using namespace kh::kube;

inline HttpResponse failure(int status, const std::string& message = "no") {
  return {.status = status, .body = JsonObject().integer("code", status).text("message", message).str()};
}

struct Server {
  LogLines log;
  VirtualLoop loop;
  ScriptedHttp http;
  Api api{loop, http};
  std::vector<int> statuses;
  OnReply note = [this](const Reply& reply) { statuses.push_back(reply.status); };
  std::list<Handle> calls;

  void get(const std::string& path, Priority priority = Priority::Run) {
    calls.push_back(api.call({.path = path, .priority = priority}, note));
  }
  std::string target() { return http.last().request.target; }
  void answerProbe(int status) {
    REQUIRE(!http.probes.empty());
    http.probes.back().end({.status = status});
  }
  /// Lets time pass until another request is sent, and says how long that took.
  Duration awaitRequest() {
    const MonoTime began = loop.mono();
    while (!http.last().open && loop.mono() - began < 1min) loop.advance(10ms);
    REQUIRE(http.last().open);
    return loop.mono() - began;
  }
};

inline std::string thing(const std::string& name, int version, const std::string& uid = "u") {
  JsonObject metadata;
  metadata.text("namespace", "team").text("name", name).text("uid", uid);
  return JsonObject().object("metadata", metadata.text("resourceVersion", std::to_string(version))).str();
}

}  // namespace kh::testing
