#pragma once

#include <functional>
#include <vector>

#include "base/census.h"
#include "base/recent.h"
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
  /// Of those, the first few with a greater key. Each stays as it is for as long as it is kept.
  [[nodiscard]] virtual std::vector<std::shared_ptr<const Workload>> nextAfter(const kube::Key& key,
                                                                               std::size_t most) const = 0;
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

  explicit Store(const Loop& loop) : loop_(loop), failedWrites_(loop, 1h) {}

  [[nodiscard]] virtual bool ready() const = 0;
  [[nodiscard]] virtual const State* find(const kube::Key& key) const = 0;
  virtual void forEach(const std::function<void(const State&)>& visit) const = 0;
  /// Its resource is missing, or has never been allowed to us.
  [[nodiscard]] virtual bool unavailable() const = 0;
  /// Ready, and with a watch that works.
  [[nodiscard]] virtual bool current() const = 0;
  /// As find(), or what a state that was deleted a moment ago said about missed runs. That one's version is 0.
  /// It stays as it is for as long as it is kept.
  [[nodiscard]] virtual std::shared_ptr<const State> lastKnown(const kube::Key& key) const = 0;
  /// False where results are kept in the workload itself, and the one with that UID, if known, is gone.
  [[nodiscard]] virtual bool hasPlaceFor(const kube::Key& /*key*/, const std::string& /*ownerUid*/) const {
    return true;
  }
  virtual Handle onChange(Listener listener) = 0;
  virtual Handle reread(const kube::Key& key, kube::Priority priority, kube::OnReply done) = 0;
  /// The request that write() would send. There must be a place for the state.
  [[nodiscard]] virtual kube::Call requestToWrite(const State& state) const = 0;
  /// Only if the stored version is still `state.meta.version`. After a conflict, find() shows what is there instead.
  Handle write(const State& state, kube::Priority priority, kube::OnReply done);
  /// Notes that a report for that state waits to be stored, for as long as the handle is kept.
  Handle holdReport(const kube::Key& key) { return heldReports_.add(key); }
  /// The latest time at which a report for that state was waiting, or would not have been stored.
  [[nodiscard]] std::optional<WallTime> lastTrouble(const kube::Key& key) const {
    return heldReports_.of(key) > 0 ? loop_.wall() : failedWrites_.addedAt(key);
  }

 private:
  virtual Handle send(const kube::Key& key, kube::Call call, const kube::OnReply& done) = 0;

  const Loop& loop_;
  Recent<kube::Key> failedWrites_;
  Census<kube::Key> heldReports_;
};

}  // namespace kh::run
