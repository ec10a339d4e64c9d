#include "khstate/restorer.h"

#include "base/log.h"

namespace kh::khstate {
namespace {

constexpr Duration kBetweenRestores = 5s;

}  // namespace

Restorer::Restorer(Loop& loop, States& states)
    : loop_(loop), states_(states), changes_(states.onChange([this](const run::State*, const run::State* now) {
        if (now != nullptr && now->overwritten) restoreAfter(now->meta.key, 0s);
      })) {}

void Restorer::restoreAfter(const kube::Key& key, Duration delay) {
  work_[key] = loop_.after(delay, [this, key] { restore(key); });
}

void Restorer::restore(const kube::Key& key) {
  const run::State* state = states_.find(key);
  if (state == nullptr || !state->overwritten) {
    work_.erase(key);
    return;
  }
  work_[key] = states_.write(*state, kube::Priority::Report, [this, key](const kube::Reply& reply) {
    if (reply.ok()) log::info(key.str() + ": stored its result again, as a v2 master had written over it");
    restoreAfter(key, std::max(kBetweenRestores, reply.retryAfter));
  });
}

}  // namespace kh::khstate
