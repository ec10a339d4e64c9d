#include "simulation/v2_master.h"

#include "run/model/claims.h"

namespace kh::simulation {

std::string V2Master::startRun(const std::string& name, const std::string& script) {
  std::string uuid = formatUuid(world_.loop.random(), 0);
  JsonObject spec = JsonObject().text("uuid", uuid);
  if (api_.find("khstates", name) != nullptr) {
    api_.patch("khstates", name, JsonObject().object("spec", spec).str());
  } else {
    spec.boolean("OK", true).text("AuthoritativePod", "v2").text("RunDuration", "0s");
    api_.create("khstates",
                JsonObject().object("metadata", JsonObject().text("name", name)).object("spec", spec).str());
  }
  const JsonObject labels = JsonObject()
                                .text("app", "kuberhealthy-check")
                                .text("kuberhealthy-check-name", name)
                                .text("kuberhealthy-run-id", uuid);
  api_.create("pods", JsonObject()
                          .object("metadata", JsonObject().text("name", name + "-" + uuid).object("labels", labels))
                          .raw("spec", R"({"containers":[{"name":"main","image":")" + script + "\"}]}")
                          .str());
  return uuid;
}

void V2Master::leave(const std::string& name, Duration runTime) {
  const Object* state = api_.find("khstates", name);
  if (state == nullptr) return;
  const JsonObject spec = JsonObject()
                              .boolean("OK", state->view()["spec"]["Errors"].items().empty())
                              .text("AuthoritativePod", "v2")
                              .text("Node", "")
                              .text("RunDuration", formatDuration(runTime + 123ns - 10s))
                              .text("LastRun", formatTime(world_.now()));
  api_.patch("khstates", name, JsonObject().raw("metadata", R"({"annotations":null})").object("spec", spec).str());
  api_.patch("khjobs", name, R"({"spec":{"phase":"Completed"}})");
}

}  // namespace kh::simulation
