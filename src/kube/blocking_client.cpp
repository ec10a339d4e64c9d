#include "kube/blocking_client.h"

#include <algorithm>

#include "http/client/blocking.h"
#include "http/client/rest_client.h"
#include "kube/cache/listing.h"

namespace kh::kube {
namespace {

constexpr int kMostAttempts = 4;
constexpr Duration kBetweenAttempts = 1s;

Access requireAccess(AsioLoop& loop, const std::string& kubeconfig) {
  Expected<Access> access =
      findAccess(loop, [&loop](const Endpoint& endpoint) { return makeRestClient(loop, endpoint); },
                 {.kubeconfigFlag = kubeconfig, .environment = processEnvironment()});
  if (!access) throw Failure(access.error());
  return std::move(*access);
}

}  // namespace

BlockingClient::BlockingClient(BlockingSteps& steps, const std::string& kubeconfig)
    : steps_(steps), access_(requireAccess(steps.loop(), kubeconfig)), api_(steps.loop(), *access_.client) {
  if (access_.loginTime == 0s) return;
  // This request waits for a person to log in. Its failure is ignored, as the next request will report the cause.
  awaitResponse(steps, "logging in", *access_.client, {.target = "/version", .timeout = access_.loginTime + 1s});
}

bool BlockingClient::isWorthAnotherTry(const Reply& reply, int attempt) const {
  const bool hasAnswered =
      std::ranges::any_of(api_.counts(), [](const auto& count) { return count.first.second == 200; });
  return reply.throttled() || (reply.unavailable() && reply.status != 401 && (hasAnswered || attempt < kMostAttempts));
}

std::string BlockingClient::defaultNamespace() const {
  return access_.defaultNamespace.empty() ? "default" : access_.defaultNamespace;
}

int BlockingClient::persist(const std::string& action, std::initializer_list<int> tolerated,
                            const std::function<Handle(std::function<void(const Reply&, bool)>)>& request) {
  const std::string activity = "trying to " + action;
  for (int attempt = 1;; ++attempt) {
    Reply outcome;
    bool again = false;
    steps_.await(activity, [&](const std::function<void()>& done) {
      return request([&, done](const Reply& reply, bool repeatable) {
        outcome = {.status = reply.status, .message = reply.message, .retryAfter = reply.retryAfter};
        again = repeatable && isWorthAnotherTry(reply, attempt);
        done();
      });
    });
    if (outcome.ok() || std::ranges::count(tolerated, outcome.status) > 0) return outcome.status;
    if (!again) throw Failure("cannot " + action + ": " + outcome.message);
    steps_.sleep(activity + ": " + outcome.message, std::max(kBetweenAttempts, outcome.retryAfter));
  }
}

BlockingClient::Answer BlockingClient::call(const std::string& action, const Call& call,
                                            std::initializer_list<int> tolerated) {
  Answer answer;
  answer.status = persist(action, tolerated, [&](const auto& done) {
    return api_.call(call, [&answer, done](const Reply& reply) {
      answer.body = parseObject(reply.body);
      done(reply, true);
    });
  });
  return answer;
}

bool BlockingClient::forEach(const Selection& selection, const std::function<void(JsonView)>& visit,
                             bool tolerateForbidden) {
  constexpr int kForbidden = 403;
  const std::string action =
      "list " + std::string(selection.resource.plural) + (selection.ns.empty() ? "" : " in " + selection.ns);
  bool visited = false;
  const auto take = [&](JsonView object) {
    visited = true;
    visit(object);
  };
  const auto request = [&](const auto& done) {
    return list(
        api_, selection, take, [&visited, done](const Reply& reply, Version /*version*/) { done(reply, !visited); },
        LaterPages::Retried);
  };
  return (tolerateForbidden ? persist(action, {kForbidden}, request) : persist(action, {}, request)) != kForbidden;
}

}  // namespace kh::kube
