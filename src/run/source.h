#pragma once

#include <functional>
#include <vector>

#include "kube/reflector.h"
#include "run/state.h"
#include "run/workload.h"

/// The two things in which kinds differ: how a spec is read, and how a result is stored.
/// Pointers last until the next change. Listeners are told in the midst of one, so they should only take note.
namespace kh::run {

class Source : public Pinned {
 public:
  /// Whether find() can be trusted to know every workload.
  [[nodiscard]] virtual bool ready() const = 0;
  /// Null for one that does not exist, or must not run.
  [[nodiscard]] virtual const Workload* find(const kube::Key& key) const = 0;
  [[nodiscard]] virtual std::vector<kube::Key> keys() const = 0;
  /// Those that find() knows, in the order of their keys.
  virtual void forEach(const std::function<void(const Workload&)>& visit) const = 0;
  virtual kube::Reflector& reflector() = 0;
  virtual Handle onChange(std::function<void(const kube::Key&)> listener) = 0;
  virtual Handle reread(const kube::Key& key, kube::OnReply done) = 0;
  /// Only if the workload is still as given. It is asked only of jobs.
  virtual Handle setPhase(const Workload& workload, Phase phase, kube::OnReply done);
};

class Store : public Pinned {
 public:
  /// One of the two is null for a state that came or went.
  using Listener = std::function<void(const State* before, const State* now)>;

  [[nodiscard]] virtual bool ready() const = 0;
  [[nodiscard]] virtual const State* find(const kube::Key& key) const = 0;
  virtual void forEach(const std::function<void(const State&)>& visit) const = 0;
  /// Its resource is missing, or has never been allowed to us.
  [[nodiscard]] virtual bool unavailable() const = 0;
  /// Ready, and with a watch that works.
  [[nodiscard]] virtual bool current() const = 0;
  /// Whether that state was deleted a moment ago, so that its absence says nothing about missed runs.
  [[nodiscard]] virtual bool justLost(const kube::Key& key) const = 0;
  /// False where results are kept in the workload itself, and the one with that UID, if known, is gone.
  [[nodiscard]] virtual bool hasPlaceFor(const kube::Key& /*key*/, const std::string& /*ownerUid*/) const {
    return true;
  }
  virtual Handle onChange(Listener listener) = 0;
  virtual Handle reread(const kube::Key& key, kube::Priority priority, kube::OnReply done) = 0;
  /// Only if the stored version is still `state.meta.version`. After a conflict, find() shows what is there instead.
  virtual Handle write(const State& state, kube::Priority priority, kube::OnReply done) = 0;
};

}  // namespace kh::run
