#pragma once

#include <functional>
#include <string>
#include <vector>

#include "operator/caches.h"

namespace kh {

/// The part of `--only` that speaks to the user: it says what keeps the check from running, and prints each result.
class DebugRun : public Immovable {
 public:
  /// `only` is `<namespace>/<name>`. `begin` is called once that check exists, if the user has the rights to run it.
  /// A run without them could store a failure that is not the check's, and the cluster's master would alert on it.
  DebugRun(Caches& caches, const std::string& only, std::function<void()> begin);

 private:
  struct Right {
    std::string verb;
    kube::Resource resource;
    std::string subresource;
  };

  static std::vector<Right> rightsToRun(run::Kind kind);
  void lookSoon();
  void lookForCheck();
  void reviewNextRight();
  void conclude();

  Caches& caches_;
  kube::Key key_;
  std::function<void()> begin_;
  bool found_ = false;
  bool saidItIsMissing_ = false;
  std::vector<Right> unreviewed_;
  /// Each entry is a verb and a resource, such as "create khstates".
  std::vector<std::string> denied_;
  std::vector<Handle> subscriptions_;
  Handle step_;
};

}  // namespace kh
