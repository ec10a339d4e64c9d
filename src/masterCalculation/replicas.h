#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kube/cache.h"

namespace kh::master {

struct Replica {
  kube::Meta meta;
  bool running = false;
  /// `Ready=False`. A crash-looping pod, and one on a lost node, keeps phase Running.
  bool unready = false;
};

struct Ranking {
  /// Sorted bytewise. The first is master.
  std::vector<std::string> eligible;
  /// The Running pods that are not eligible, each with its reason.
  std::vector<std::string> passedOver;

  [[nodiscard]] std::string first() const { return eligible.empty() ? "" : eligible.front(); }
};

Ranking rank(const std::vector<Replica>& replicas);
bool sameName(std::string_view one, std::string_view other);

/// The operator's own pods.
class Replicas : public Pinned {
 public:
  /// `changed` is called on a later turn of the loop, once the pods are listed and after every change.
  Replicas(kube::Api& api, const std::string& ns, std::function<void()> changed);

  [[nodiscard]] std::vector<Replica> all() const;
  [[nodiscard]] const kube::Reflector& watch() const { return cache_; }

 private:
  void noteChange();

  Loop& loop_;
  kube::Cache<Replica> cache_;
  std::function<void()> changed_;
  Handle notice_;
  Handle changes_;
  Handle access_;
};

}  // namespace kh::master
