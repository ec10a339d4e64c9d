#pragma once

#include <algorithm>
#include <deque>
#include <optional>

#include "webhook/sender.h"

namespace kh::webhook {

/// One check's notices: the last that was delivered, and those after it.
class Ledger {
 public:
  struct Notice {
    status::CheckState state = status::CheckState::Failing;
    WallTime since;
    bool settled = false;
    /// Null until this master has sent it.
    std::shared_ptr<Delivery> delivery;
  };

  /// As str() wrote it. What is damaged is left out.
  explicit Ledger(std::string_view stored = {});

  /// Adds a notice, if the row has news. `excused` says that a blocked check's cause is told in its place.
  void follow(const status::CheckStatus& row, bool excused);
  /// Gives `send` each notice that is not on its way yet.
  void sendNew(const status::CheckStatus& row, const std::function<std::shared_ptr<Delivery>(Change)>& send);
  /// Forgets all but the last of those that are delivered.
  void tidy();
  [[nodiscard]] bool isSettled() const { return std::ranges::all_of(notices_, &Notice::settled); }
  [[nodiscard]] std::string str() const;

 private:
  std::deque<Notice> notices_;
  /// The last is as it was stored. Its master may have told of a recovery since, and died before it stored that.
  bool mayLackRecovery_ = true;
};

}  // namespace kh::webhook
