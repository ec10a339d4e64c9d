#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <ranges>
#include <set>

#include "base/ordered_by.h"
#include "kube/cache/reflector.h"

namespace kh::kube {

/// The objects of a selection, cut down to `T`, which has a `Meta meta`.
///
/// The watch fills it, and so do the answers to reads and writes made through it, so that we see our own writes at
/// once. Whichever way an object comes, an older version does not replace a newer.
template <typename T>
class Cache final : public Reflector {
 public:
  /// `held` is the object of that name that we had. Nothing is returned for an object that is not of interest.
  using Parse = std::function<std::optional<T>(JsonView object, const T* held)>;
  /// Gives the object before and after. The first is null for a new object, and the second for a deleted one.
  using Changed = Signal<const T*, const T*>;

  Cache(Api& api, Selection selection, Parse parse, Need need = Need::Expected)
      : Reflector(api, std::move(selection), need), parse_(std::move(parse)) {}

  [[nodiscard]] const T* find(const Key& key) const {
    const auto found = entries_.find(key);
    return found == entries_.end() ? nullptr : found->object.get();
  }
  /// An object is never changed, only replaced, so the pointer may be read later and on any thread.
  [[nodiscard]] std::shared_ptr<const T> share(const Key& key) const {
    const auto found = entries_.find(key);
    return found == entries_.end() ? nullptr : found->object;
  }
  /// The objects with a greater key, in order, as shared pointers.
  [[nodiscard]] auto sharesAfter(const Key& key) const {
    return std::ranges::subrange(entries_.upper_bound(key), entries_.end()) |
           std::views::transform([](const auto& entry) -> const auto& { return entry.object; });
  }
  /// Every object, ordered by namespace and then by name.
  [[nodiscard]] auto all() const {
    return entries_ | std::views::transform([](const auto& entry) -> const T& { return *entry.object; });
  }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] std::vector<Key> keys() const {
    const auto view = entries_ | std::views::transform(keyOf);
    return {view.begin(), view.end()};
  }

  Handle onChange(typename Changed::Listener listener) { return changed_.listen(std::move(listener)); }

  /// Reads one object from the server. A missing object is a success too. An object that find() cannot show
  /// until the next list is a conflict.
  Handle reread(const Key& key, Priority priority, OnReply done) {
    const Version known = versionOf(key);
    const Version watched = position();
    return api().call({.path = selection().resource.path(key), .priority = priority},
                      [this, key, known, watched, tell = std::move(done)](const Reply& reply) {
                        if (reply.ok()) {
                          const JsonDocument object = parseObject(reply.body);
                          offer(object.root());
                          if (contradicts(object.root(), known, watched)) {
                            listAgain();
                            tell({.status = 409, .message = "what we hold is at odds with the API server"});
                            return;
                          }
                        } else if (reply.notFound() && versionOf(key) == known) {
                          erase(key);
                        }
                        tell(reply.notFound() ? Reply{.status = 200, .absent = true} : reply);
                      });
  }

  /// Creates or patches one object. If what we held proves wrong, it is read again before `done` hears of that.
  Handle write(const Key& key, Call call, const OnReply& done) {
    const auto step = std::make_shared<Handle>();
    const Priority priority = call.priority;
    if (call.subject.empty()) call.subject = key.name;
    *step = api().call(std::move(call), [this, key, priority, next = step.get(), done](const Reply& reply) {
      if (reply.ok()) offer(parseObject(reply.body).root());
      if (!reply.conflict() && !reply.notFound()) {
        done(reply);
        return;
      }
      const Reply first{.status = reply.status, .message = reply.message, .reason = reply.reason};
      *next =
          reread(key, priority, [first, done](const Reply& second) { done(second.unavailable() ? second : first); });
    });
    return Handle([step] { *step = {}; });
  }

  /// Deletes the object with this UID. An object that is already gone is a success too.
  Handle destroy(const Meta& object, Priority priority, OnReply done, JsonObject options = {}) {
    return api().call(deletion(selection().resource, object, priority, std::move(options)),
                      [this, key = object.key, uid = object.uid, tell = std::move(done)](const Reply& reply) {
                        const bool gone = reply.notFound() || reply.conflict();
                        if (const T* held = find(key); held != nullptr && held->meta.uid == uid) {
                          if (gone) erase(key);
                          if (reply.ok()) markDeleting(*entries_.find(key));
                        }
                        tell(gone ? Reply{.status = 200, .absent = true} : reply);
                      });
  }

 private:
  struct Entry {
    /// Mutable, as an object is replaced only by one with the same key, which keeps the order of the set.
    mutable std::shared_ptr<const T> object;
    /// The list during or after which the server last showed us this object.
    mutable std::uint64_t round = 0;
  };

  static const Key& keyOf(const Entry& entry) { return entry.object->meta.key; }

  [[nodiscard]] Version versionOf(const Key& key) const {
    const T* held = find(key);
    return held == nullptr ? 0 : held->meta.version;
  }

  /// A live read older than what we knew before asking: the store was restored, or the watch skipped something.
  [[nodiscard]] bool contradicts(JsonView object, Version known, Version watched) const {
    const Version live = readVersion(object);
    if (live == known || versionOf(readKey(object)) != known) return false;
    return (live < known || live <= watched) && parse_(object, nullptr).has_value();
  }

  void beginList() override { ++round_; }

  void put(JsonView object, bool listed) override {
    const Key key = readKey(object);
    const auto found = entries_.find(key);
    const T* held = found == entries_.end() ? nullptr : found->object.get();
    if (held != nullptr) {
      // A list overrules what we learnt before it began, even if that has a greater version.
      const bool overrules = std::exchange(found->round, round_) != round_ && listed;
      const Version version = readVersion(object);
      const bool same = version == held->meta.version && object["metadata"]["uid"].text() == held->meta.uid;
      if (same || (version <= held->meta.version && !overrules)) return;
    }
    if (std::optional<T> parsed = parse_(object, held)) {
      store(std::move(*parsed));
    } else {
      erase(key);
    }
  }

  void endList() override {
    for (auto next = entries_.begin(); next != entries_.end();) {
      const auto entry = next++;
      if (entry->round != round_) erase(keyOf(*entry));
    }
  }

  void remove(JsonView object) override {
    const Key key = readKey(object);
    if (versionOf(key) <= readVersion(object)) erase(key);
  }

  void store(T object) {
    const T* held = find(object.meta.key);
    if (held != nullptr && held->meta.uid != object.meta.uid) erase(object.meta.key);
    const auto stored = std::make_shared<const T>(std::move(object));
    const auto [entry, isNew] = entries_.insert({.object = stored});
    entry->round = round_;
    const auto before = isNew ? nullptr : std::exchange(entry->object, stored);
    changed_.emit(before.get(), stored.get());
  }

  /// This leaves the entry's round as it is, so that a list that is under way still overrules the mark.
  void markDeleting(const Entry& entry) {
    const auto marked = std::make_shared<T>(*entry.object);
    marked->meta.deleting = true;
    changed_.emit(std::exchange(entry.object, marked).get(), marked.get());
  }

  void erase(const Key& key) {
    if (const auto found = entries_.find(key); found != entries_.end())
      changed_.emit(entries_.extract(found).value().object.get(), nullptr);
  }

  Parse parse_;
  std::set<Entry, OrderedBy<Entry, keyOf>> entries_;
  std::uint64_t round_ = 0;
  Changed changed_;
};

}  // namespace kh::kube
