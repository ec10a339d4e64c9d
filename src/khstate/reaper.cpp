#include "khstate/reaper.h"

#include <algorithm>

#include "kube/reaping.h"

namespace kh::khstate {

void Reaper::sweep() {
  const auto isSynced = [](const run::CachedSource* owner) { return owner->cache().hasSynced(); };
  const auto isKnown = [&](const run::CachedSource* owner) {
    return isSynced(owner) || owner->cache().access() == kube::Reflector::Access::NoSuchResource;
  };
  // While the CRD of checks is being reinstalled, their results must stay.
  if (!states_.ready() || !isSynced(owners_.front()) || !std::ranges::all_of(owners_, isKnown)) return;
  std::deque<WorkQueue::Item> items;
  for (const run::State& state : states_.cache().all()) {
    const auto isOwner = [&](const run::CachedSource* owner) { return owner->cache().find(state.meta.key) != nullptr; };
    if (state.meta.deleting || std::ranges::any_of(owners_, isOwner)) continue;
    const auto begin = [this, orphan = state.meta](const std::function<void()>& done) {
      const auto step = std::make_shared<Handle>();
      confirm(orphan, 0, *step, done);
      return Handle([step] { *step = {}; });
    };
    items.push_back({.ns = state.meta.key.ns, .id = state.meta.uid, .begin = begin});
  }
  queue_.assign(std::move(items));
}

void Reaper::confirm(const kube::Meta& state, std::size_t index, Handle& step, const std::function<void()>& done) {
  if (index == owners_.size()) {
    step = kube::reap(states_.cache(), state, "khstate " + state.key.str() + ", which has no check or job", done);
    return;
  }
  step = owners_[index]->cache().reread(state.key, kube::Priority::Background,
                                        [this, state, index, &step, done](const kube::Reply& reply) {
                                          if (reply.absent && (index + 1 < owners_.size() || release_(state.key))) {
                                            confirm(state, index + 1, step, done);
                                          } else {
                                            done();
                                          }
                                        });
}

}  // namespace kh::khstate
