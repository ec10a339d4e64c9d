#pragma once

#include <functional>
#include <string>

#include "base/async/blocking_steps.h"
#include "kube/api.h"
#include "kube/auth/access.h"

namespace kh::kube {

/// The API server, for a command or a check: each call returns with its answer, or throws Failure.
/// `action` completes "cannot ...". A server that is unavailable is asked again: a few times or, once it has
/// answered, until the time limit.
class BlockingClient : public Immovable {
 public:
  struct Answer {
    int status = 0;
    JsonDocument body{""};
  };

  /// With no `kubeconfig`, credentials are found as the operator finds them.
  explicit BlockingClient(BlockingSteps& steps, const std::string& kubeconfig = {});

  [[nodiscard]] BlockingSteps& steps() const { return steps_; }
  [[nodiscard]] HttpClient& http() const { return *access_.client; }
  /// The kubeconfig context's or the service account's, else `default`.
  [[nodiscard]] std::string defaultNamespace() const;

  /// A status in `tolerated` is returned like a success.
  Answer call(const std::string& action, const Call& call, std::initializer_list<int> tolerated = {});
  /// Lists page by page, holding one object at a time. Returns false if the list is forbidden and that is tolerated.
  bool forEach(const Selection& selection, const std::function<void(JsonView)>& visit, bool tolerateForbidden = false);

 private:
  [[nodiscard]] bool isWorthAnotherTry(const Reply& reply, int attempt) const;
  /// Starts the request until it succeeds or gets a tolerated status, and returns that status. The request says of
  /// its reply whether it may be repeated.
  int persist(const std::string& action, std::initializer_list<int> tolerated,
              const std::function<Handle(std::function<void(const Reply&, bool repeatable)>)>& request);

  BlockingSteps& steps_;
  Access access_;
  Api api_;
};

}  // namespace kh::kube
