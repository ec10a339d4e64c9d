#pragma once

#include "base/async/expiring_map.h"
#include "base/async/ref_counts.h"
#include "base/async/signal.h"
#include "kube/cache/reflector.h"
#include "run/model/state.h"

namespace kh::run {

/// Where one kind's claims and results are stored.
/// Pointers last until the next change. Listeners are called during a change, so they should only note the key.
class StateStore : public Immovable {
 public:
  /// One of the two is null for a state that came or went.
  using Listener = std::function<void(const State* before, const State* now)>;

  explicit StateStore(const Loop& loop) : loop_(loop), failedWrites_(loop, 1h) {}

  [[nodiscard]] virtual const kube::Reflector& reflector() const = 0;

  [[nodiscard]] bool ready() const { return reflector().hasSynced(); }
  [[nodiscard]] virtual const State* find(const kube::Key& key) const = 0;
  virtual void forEach(const std::function<void(const State&)>& visit) const = 0;
  /// Whether the CRD is missing, or we have never been allowed to read it.
  [[nodiscard]] bool unavailable() const { return reflector().syncedOrUnavailable() && !ready(); }
  /// Whether the cache is filled and its watch works.
  [[nodiscard]] bool current() const { return ready() && reflector().problem().empty(); }
  /// As find(), but the result stays valid after a change. For a state that was deleted a moment ago, it returns what
  /// that said about missed runs, with the version 0.
  [[nodiscard]] virtual std::shared_ptr<const State> lastKnown(const kube::Key& key) const = 0;
  /// Whether a result can still be stored. A HealthCheck holds its own, so there is no place once it is deleted.
  [[nodiscard]] virtual bool hasPlaceFor(const kube::Key& /*key*/, const std::string& /*ownerUid*/) const {
    return true;
  }
  virtual Handle onChange(Listener listener) = 0;
  virtual Handle reread(const kube::Key& key, kube::Priority priority, kube::OnReply done) = 0;
  /// The request that write() would send. There must be a place for the state.
  [[nodiscard]] virtual kube::Call requestToWrite(const State& state) const = 0;
  /// Writes only if the stored version is still `state.meta.version`. After a conflict, find() shows the newer state.
  Handle write(State state, kube::Priority priority, kube::OnReply done) {
    if (hasNewResult(find(state.meta.key), &state)) newResult_.emit(state);
    kube::Call call = requestToWrite(state);
    call.priority = priority;
    return send(state.meta.key, std::move(call),
                [this, key = state.meta.key, tell = std::move(done)](const kube::Reply& reply) {
                  if (!reply.ok() && !reply.conflict() && !reply.notFound()) failedWrites_.add(key);
                  tell(reply);
                });
  }
  /// Lets the listener add to each state that is about to be written with a new result.
  Handle beforeResultIsWritten(std::function<void(State&)> listener) { return newResult_.listen(std::move(listener)); }
  /// Notes that a report for that state waits to be stored, for as long as the handle is kept.
  Handle holdReport(const kube::Key& key) { return heldReports_.add(key); }
  /// The latest time at which a report for that state was waiting, or would not have been stored.
  [[nodiscard]] std::optional<WallTime> lastTrouble(const kube::Key& key) const {
    return heldReports_.of(key) > 0 ? loop_.wall() : failedWrites_.addedAt(key);
  }

 private:
  virtual Handle send(const kube::Key& key, kube::Call call, const kube::OnReply& done) = 0;

  const Loop& loop_;
  ExpiringMap<kube::Key> failedWrites_;
  RefCounts<kube::Key> heldReports_;
  Signal<State&> newResult_;
};

}  // namespace kh::run
