#pragma once

#include <map>
#include <set>

#include "khcheck/dependency_graph.h"
#include "status/write_refusals.h"
#include "webhook/ledger.h"

namespace kh::webhook {

/// The master's work for one kind: it follows each check's state, and has changes sent. A notice is stored once it is
/// delivered, or has waited a moment, so that the next master neither repeats the old ones nor loses the new.
class Notifier : public Immovable {
 public:
  struct Parts {
    Loop& loop;
    const config::Settings& settings;
    const run::KindCaches& caches;
    const std::vector<run::KindCaches>& kinds;
    const khcheck::DependencyGraph& dependencies;
    const status::WriteRefusals& refusals;
    Senders& senders;
    /// False while what the caches hold may be old, and for a guest beside the cluster's own master.
    std::function<bool()> mayTell;
  };

  explicit Notifier(Parts parts);

 private:
  struct Entry {
    Ledger ledger;
    /// What this master last found or put in the state. Another's write is not undone.
    std::string stored;
    std::optional<MonoTime> writeAt;
    Handle request;
  };

  void noteChange(const kube::Key& key);
  /// States also change with time alone, or with another check's.
  void sweep();
  void review(const kube::Key& key);
  void store(const kube::Key& key, Entry& entry);
  [[nodiscard]] status::CheckStatus statusOf(const std::shared_ptr<const run::Check>& check) const;
  [[nodiscard]] bool isCauseTold(const status::CheckStatus& row) const;

  Parts parts_;
  MonoTime ableSince_ = parts_.loop.mono();
  /// Only for checks that have notices, or had.
  std::map<kube::Key, Entry> entries_;
  std::set<kube::Key> changed_;
  kube::Key swept_;
  Handle sweepTimer_;
  Handle reviewTimer_;
  Handle changes_;
};

}  // namespace kh::webhook
