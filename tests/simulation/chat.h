#pragma once

#include "simulation/promises.h"

namespace kh::simulation {

/// The other end of a webhook, and the eighth promise: each confirmed failure is told, or blocked by one that is.
class Chat : public Immovable {
 public:
  Chat(World& world, const Promises& truth, const std::list<Replica>& replicas);

  std::unique_ptr<HttpClient> connect(ProcessLoop& loop);
  /// Returns the status, or 0 for an answer that is lost.
  int hear(const std::string& body);

  /// It refuses messages while this is above 0.
  int outages = 0;

 private:
  void check(const status::Snapshot& snapshot);
  [[nodiscard]] bool isTold(const status::CheckStatus& row, const status::Snapshot& snapshot) const;

  World& world_;
  const Promises& truth_;
  /// By check: whether the last word was bad, and when a bad one last came.
  std::map<std::string, bool> alarmed_;
  std::map<std::string, WallTime> lastAlarm_;
  /// By id: the check and the state.
  StringMap meanings_;
  /// By check: since when it has been failing with nobody told.
  std::map<std::string, WallTime> untoldSince_;
};

}  // namespace kh::simulation
