#include "web/api_call.h"

#include <algorithm>

#include "base/log.h"
#include "run/claims.h"
#include "run/options.h"
#include "run/schedule.h"

namespace kh::web {
namespace {

constexpr Duration kLongestLog = 1h;
// Until a log begins, nothing shows that its reader has left.
constexpr Duration kLongestOpening = 10s;

std::string drawEvents(JsonView list) {
  std::vector<std::pair<std::int64_t, std::string>> events;
  for (const JsonView event : list["items"].items()) {
    const WallTime time = event["lastTimestamp"].time().value_or(
        event["eventTime"].time().value_or(event["metadata"]["creationTimestamp"].time().value_or(WallTime())));
    events.emplace_back(unixSeconds(time), JsonObject()
                                               .text("message", event["message"].text())
                                               .text("reason", event["reason"].text())
                                               .text("type", event["type"].text())
                                               .integer("lastTimestamp", unixSeconds(time))
                                               .str());
  }
  std::ranges::sort(events, std::greater());
  std::string text;
  for (const auto& [time, event] : events) text += (text.empty() ? "" : ",") + event;
  return "[" + text + "]";
}

}  // namespace

HttpRequest ApiCall::requestFor(std::string target) const {
  HttpRequest request{.target = std::move(target), .headers = {{"user-agent", "kuberhealthy"}}};
  if (!parts_.authorization.empty()) request.headers["authorization"] = parts_.authorization;
  return request;
}

void ApiCall::ask(HttpRequest request, std::function<void(JsonView)> then) {
  work_ = parts_.apiServer.send(std::move(request), [this, next = std::move(then)](const HttpResponse& response) {
    if (response.ok()) {
      next(kube::parseObject(response.body).root());
    } else {
      passOnFailure(response);
    }
  });
}

void ApiCall::passOnFailure(const HttpResponse& response) const {
  const kube::Reply reply = kube::readReply(response);
  if (reply.status == 401 && !parts_.authorization.empty()) {
    Response refusal = textResponse(401, "the API server does not accept this token");
    refusal.headers["www-authenticate"] = "Bearer";
    finish(std::move(refusal));
  } else if (reply.forbidden() || reply.notFound() || reply.status == 400) {
    finish(textResponse(reply.status, reply.message));
  } else {
    finish(textResponse(502, "the API server failed: " + reply.message));
  }
}

void ApiCall::finish(Response response) const {
  parts_.respond(std::move(response));
  parts_.over();
}

void ApiCall::run(const run::Family& family, const run::Workload& workload) {
  std::string conflict;
  if (run::awaitsResult(workload, family.store.find(workload.meta.key))) conflict = " is already running";
  if (workload.runsOnce()) conflict = " runs only once; to run it again, delete it and create it again";
  // A dry run, so that the caller's permission is judged before anything else is said.
  HttpRequest request = requestFor(run::namesOf(workload.kind).resource.path(workload.meta.key) +
                                   (conflict.empty() ? "" : "?dryRun=All"));
  request.method = "PATCH";
  request.headers["content-type"] = "application/merge-patch+json";
  request.body = run::runNowPatch(run::newRunNowToken(parts_.loop));
  ask(std::move(request), [this, conflict, label = workload.label()](JsonView /*patched*/) {
    if (conflict.empty()) log::info(label + ": was asked to run, through /api/run");
    finish(conflict.empty() ? textResponse(202, label + " will run") : textResponse(409, label + conflict));
  });
}

void ApiCall::listEvents(const run::Workload& workload) {
  const kube::Key& key = workload.meta.key;
  const kube::Selection selection{.resource = kube::kEvents,
                                  .ns = key.ns,
                                  .fieldSelector = "involvedObject.name=" + key.name + ",involvedObject.kind=" +
                                                   std::string(run::namesOf(workload.kind).kind)};
  ask(requestFor(selection.target("limit=500")),
      [this](JsonView list) { finish(jsonResponse(200, drawEvents(list))); });
}

void ApiCall::sendLog(const run::Family& family, const run::Workload& workload, bool follow) {
  const kube::Key podKey{.ns = workload.meta.key.ns, .name = parts_.query.pod};
  std::string container = parts_.query.container;
  // Named, as the API server refuses to choose once a sidecar has been injected.
  const JsonDocument podSpec(workload.podSpec);
  if (const auto own = podSpec.root()["containers"].items(); container.empty() && !own.empty()) {
    container = own.front()["name"].text();
  }
  const auto sendIfOwn = [this, container, follow, name = workload.meta.key.name,
                          label = workload.label()](const run::Pod* pod) {
    if (pod == nullptr || pod->workload != name) {
      finish(textResponse(403, "pod " + parts_.query.pod + " does not belong to " + label));
    } else if (pod->node.empty()) {
      // The API server would answer with an empty log that has ended.
      finish(textResponse(400, "pod " + parts_.query.pod + " has no node yet"));
    } else {
      streamLog(container, follow);
    }
  };
  if (const run::Pod* pod = family.pods.cache().find(podKey)) {
    sendIfOwn(pod);
    return;
  }
  // It is no checker pod, or one that our watch has yet to show.
  ask(requestFor(kube::kPods.path(podKey)), [this, sendIfOwn, marks = family.pods.marks()](JsonView object) {
    const std::optional<run::Pod> pod = run::readPod(object, nullptr, parts_.loop.wall(), marks);
    sendIfOwn(pod ? &*pod : nullptr);
  });
}

void ApiCall::streamLog(const std::string& container, bool follow) {
  HttpRequest request = requestFor(kube::kPods.path({.ns = parts_.query.check.ns, .name = parts_.query.pod}) +
                                   "/log?container=" + percentEncode(container) + (follow ? "&follow=true" : ""));
  request.timeout = kLongestLog;
  const auto valve = std::make_shared<Valve>();
  // Empty until the log begins. From then on the reader's connection owns it, and ends this call by dropping it.
  const auto shared = std::make_shared<std::optional<std::weak_ptr<Trickle>>>();
  const auto change = [shared](const std::function<void(Trickle&)>& edit) {
    const auto trickle = (*shared)->lock();
    if (!trickle) return;
    edit(*trickle);
    if (trickle->onChange) trickle->onChange();
  };
  openingDeadline_ = parts_.loop.after(kLongestOpening, [this] {
    work_ = {};
    finish(textResponse(504, "the pod's node did not answer within " + formatDuration(kLongestOpening)));
  });
  const auto begin = [this, shared, valve] {
    openingDeadline_ = {};
    const auto trickle = std::make_shared<Trickle>(Trickle{.valve = valve, .source = Handle(parts_.over)});
    *shared = trickle;
    parts_.respond({.headers = {{"cache-control", "no-store"}, {"x-accel-buffering", "no"}}, .trickle = trickle});
  };
  const auto pass = [change](std::string_view data) {
    change([data](Trickle& trickle) {
      trickle.waiting += data;
      trickle.valve->closed = true;
    });
  };
  const auto end = [this, shared, change](const HttpResponse& response) {
    if (!*shared) {
      passOnFailure(response);
      return;
    }
    change([&response](Trickle& trickle) { (response.ok() ? trickle.ended : trickle.cut) = true; });
  };
  work_ = parts_.apiServer.stream(std::move(request), {.onOpen = begin, .onData = pass, .valve = valve}, end);
}

}  // namespace kh::web
