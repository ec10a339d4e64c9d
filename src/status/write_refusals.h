#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "run/kind_caches.h"

namespace kh::status {

/// Finds the checks and jobs whose state may not be written. Such a fault cannot be stored for others to read, so every
/// replica asks for itself: by a dry run of each write that is long overdue.
class WriteRefusals : public Immovable {
 public:
  WriteRefusals(kube::Api& api, const std::vector<run::KindCaches>& kinds);

  /// Why the API server refuses to store the check's state. Empty if it does not, or the state has since changed.
  [[nodiscard]] std::string_view reasonFor(const run::Check& check, const run::State* state) const;

 private:
  struct Suspect {
    const run::KindCaches* caches = nullptr;
    kube::Key key;
    std::string uid;
  };
  struct Finding {
    kube::Version version = 0;
    MonoTime askedAt;
    /// The reason is empty if the API server would accept the write.
    std::string refusal;
    /// Since when the write has got no verdict, though the API server is healthy.
    std::optional<MonoTime> unansweredSince;
  };
  /// One namespace's suspects are tried in turn, up to the first write that would be taken. So a mere backlog costs one
  /// request for each sweep. After a refusal many are tried at once, as a dead webhook is slow to refuse.
  struct Inquiry {
    std::deque<Suspect> suspects;
    /// The key is the check's UID.
    std::map<std::string, Handle> requests;
  };

  void sweep();
  void askNext(const std::string& ns, std::size_t atOnce);
  Handle ask(const Suspect& suspect, const run::Check& check);
  /// Returns false if the API server would accept the write.
  bool noteAnswer(const std::string& uid, kube::Version version, MonoTime askedAt, const kube::Reply& reply);

  kube::Api& api_;
  const std::vector<run::KindCaches>& kinds_;
  /// The key is the check's UID.
  std::map<std::string, Finding> findings_;
  std::map<std::string, Inquiry> inquiries_;
  Handle timer_;
};

}  // namespace kh::status
