#pragma once

#include <concepts>
#include <stdexcept>

#include "kube/cache/cache.h"
#include "run/model/check.h"

namespace kh::run {

/// Where one kind's specs are read.
/// Pointers last until the next change. Listeners are called during a change, so they should only note the key.
class CheckSource : public Immovable {
 public:
  /// Whether find() can be trusted to know every check.
  [[nodiscard]] virtual bool ready() const = 0;
  /// Returns null for a check that does not exist, or must not run.
  [[nodiscard]] virtual const Check* find(const kube::Key& key) const = 0;
  /// As find(), but the result stays valid after a change.
  [[nodiscard]] virtual std::shared_ptr<const Check> share(const kube::Key& key) const = 0;
  [[nodiscard]] virtual std::vector<kube::Key> keys() const = 0;
  [[nodiscard]] virtual std::size_t size() const = 0;
  /// The first `most` checks with a greater key, as share() gives them.
  [[nodiscard]] virtual std::vector<std::shared_ptr<const Check>> nextAfter(const kube::Key& key,
                                                                            std::size_t most) const = 0;
  virtual kube::Reflector& reflector() = 0;
  virtual Handle onChange(std::function<void(const kube::Key&)> listener) = 0;
  virtual Handle reread(const kube::Key& key, kube::OnReply done) = 0;
  /// As kube::Cache::write.
  virtual Handle write(const kube::Key& key, kube::Call call, const kube::OnReply& done) = 0;
  /// Sets a job's phase, if the job is still at the given version.
  virtual Handle setPhase(const Check& check, Phase /*phase*/, const kube::OnReply& /*done*/) {
    throw std::logic_error(check.label() + " has no phase");
  }
};

/// A CheckSource that follows one resource by watch.
template <std::derived_from<Check> Object>
class CachedSourceOf : public CheckSource {
 public:
  CachedSourceOf(kube::Api& api, kube::Selection selection, typename kube::Cache<Object>::Parse parse,
                 kube::Need need = kube::Need::Expected)
      : cache_(api, std::move(selection), std::move(parse), need) {}

  [[nodiscard]] bool ready() const override { return cache_.hasSynced(); }
  [[nodiscard]] const Check* find(const kube::Key& key) const override {
    const Check* check = cache_.find(key);
    return check != nullptr && isShadowed(key) ? nullptr : check;
  }
  [[nodiscard]] std::shared_ptr<const Check> share(const kube::Key& key) const override {
    return isShadowed(key) ? nullptr : cache_.share(key);
  }
  [[nodiscard]] std::vector<kube::Key> keys() const override { return cache_.keys(); }
  [[nodiscard]] std::size_t size() const override { return cache_.size(); }
  [[nodiscard]] std::vector<std::shared_ptr<const Check>> nextAfter(const kube::Key& key,
                                                                    std::size_t most) const override {
    std::vector<std::shared_ptr<const Check>> next;
    for (const auto& check : cache_.sharesAfter(key)) {
      if (next.size() == most) break;
      if (!isShadowed(check->meta.key)) next.push_back(check);
    }
    return next;
  }
  kube::Reflector& reflector() override { return cache_; }
  Handle onChange(std::function<void(const kube::Key&)> listener) override {
    return cache_.onChange([tell = std::move(listener)](const Object* before, const Object* now) {
      tell((now != nullptr ? now : before)->meta.key);
    });
  }
  Handle reread(const kube::Key& key, kube::OnReply done) override {
    return cache_.reread(key, kube::Priority::Run, std::move(done));
  }

  Handle write(const kube::Key& key, kube::Call call, const kube::OnReply& done) override {
    return cache_.write(key, std::move(call), done);
  }

  kube::Cache<Object>& cache() { return cache_; }
  [[nodiscard]] const kube::Cache<Object>& cache() const { return cache_; }

  /// Whether a check of another kind has this name, so that this one must not run.
  [[nodiscard]] virtual bool isShadowed(const kube::Key& /*key*/) const { return false; }

 private:
  kube::Cache<Object> cache_;
};

using CachedSource = CachedSourceOf<Check>;

}  // namespace kh::run
