#include "run/pods/pods.h"

#include <algorithm>

#include "kube/cache/listing.h"

namespace kh::run {
namespace {

// Long enough for a new master to learn what happened while there was none.
constexpr Duration kRememberVanished = 3min;

/// The empty address stands for one that is not known yet.
std::vector<std::string> indexedAddresses(const Pod& pod) {
  if (pod.termination || pod.node.empty() || pod.hostNetwork) return {};
  return pod.addresses.empty() ? std::vector<std::string>{""} : pod.addresses;
}

/// Replaces `before` by `now` in an index. Either may be null.
template <typename Index>
void relink(Index& index, const Pod* before, const Pod* now) {
  if (before != nullptr) index.erase(std::find(index.lower_bound(before), index.end(), before));
  if (now != nullptr) index.insert(now);
}

}  // namespace

Pods::Pods(kube::Api& api, const std::string& ns, const PodLabels& podLabels, kube::Need need)
    : api_(api),
      podLabels_(podLabels),
      selection_{.resource = kube::kPods, .ns = ns, .labelSelector = std::string(podLabels.selector)},
      cache_(
          api, selection_,
          [this](JsonView object, const Pod* held) { return readPod(object, held, api_.loop().wall(), podLabels_); },
          need),
      vanished_(api.loop(), kRememberVanished),
      interrupted_(api.loop(), kRememberVanished),
      changes_(cache_.onChange([this](const Pod* before, const Pod* now) { reindex(before, now); })) {}

const Pod* Pods::ofRun(const kube::Key& check, const std::string& uuid) const {
  for (const Pod* pod : of(check)) {
    if (pod->uuid == uuid) return pod;
  }
  return nullptr;
}

const Pod* Pods::ofOpenRun(const State* state) const {
  const bool open =
      state != nullptr && (state->foreignResult || (state->claim && state->claim->outcome == Outcome::Pending));
  return open ? ofRun(state->meta.key, state->uuid) : nullptr;
}

std::vector<const Pod*> Pods::at(const std::string& address) const {
  std::vector<const Pod*> pods;
  for (auto [each, end] = byAddress_.equal_range(address); each != end; ++each) pods.push_back(each->second);
  return pods;
}

void Pods::forEachCheck(const std::function<void(std::vector<const Pod*>)>& visit) const {
  for (auto each = byCheck_.begin(); each != byCheck_.end(); each = byCheck_.upper_bound(*each)) {
    visit(lookUp(byCheck_, checkOf(*each)));
  }
}

void Pods::reindex(const Pod* before, const Pod* now) {
  relink(byCheck_, before, now);
  relink(byUuid_, before, now);
  if (before != nullptr) {
    for (const std::string& address : indexedAddresses(*before)) {
      const auto [first, end] = byAddress_.equal_range(address);
      const auto found = std::find_if(first, end, [before](const auto& entry) { return entry.second == before; });
      if (found != end) byAddress_.erase(found);
    }
    if (now == nullptr) vanished_.add(hashOf(before->uuid));
    if (!before->termination && (now == nullptr || now->meta.deleting)) interrupted_.add(before->uuid);
  }
  if (now == nullptr) return;
  for (const std::string& address : indexedAddresses(*now)) byAddress_.emplace(address, now);
}

Handle Pods::rereadUnfinished(kube::OnReply done) {
  Handle waiting = nextList_.listen(std::move(done));
  nextListWanted_ = true;
  if (!listing_) listUnfinished();
  return waiting;
}

void Pods::listUnfinished() {
  nextListWanted_ = false;
  kube::Selection unfinished = selection_;
  unfinished.fieldSelector = "status.phase!=Succeeded,status.phase!=Failed";
  const auto listed = std::make_shared<std::set<std::string>>();
  const auto take = [this, listed](JsonView object) {
    listed->insert(object["metadata"]["uid"].text());
    cache_.offer(object);
  };
  listing_ = kube::list(
      api_, std::move(unfinished), take,
      [this, listed, waiting = std::exchange(nextList_, {})](const kube::Reply& reply, kube::Version version) {
        // A pod that the list lacks has finished, and another may have its address.
        std::erase_if(byAddress_, [&](const auto& entry) {
          return entry.second->meta.version <= version && !listed->contains(entry.second->meta.uid);
        });
        waiting.emit(reply);
        listing_ = {};
        if (nextListWanted_) listUnfinished();
      });
}

}  // namespace kh::run
