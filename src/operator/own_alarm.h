#pragma once

#include <list>

#include "operator/caches.h"
#include "status/snapshot.h"
#include "webhook/sender.h"

namespace kh {

/// Tells every webhook when Kuberhealthy stops running checks of any kind, and when it runs them again. It lives in
/// every replica, as there may be no master to say so.
class OwnAlarm : public Immovable {
 public:
  struct Parts {
    const Caches& caches;
    const config::Settings& settings;
    webhook::Senders& senders;
    /// It need have no rows.
    std::function<status::Snapshot()> health;
  };

  explicit OwnAlarm(Parts parts) : parts_(std::move(parts)) { lookSoon(); }

 private:
  void lookSoon();
  void look();
  void tell(webhook::Change change);
  /// The same in every replica, for as long as no run ends.
  [[nodiscard]] WallTime lastResult() const;

  Parts parts_;
  /// Whether this replica is the one to tell, should it lose the API server. A standby that is cut off knows nothing.
  bool speaksWhenCutOff_ = true;
  /// The id of the stoppage that was told, while it lasts.
  std::string stoppage_;
  std::list<std::shared_ptr<webhook::Delivery>> deliveries_;
  Handle timer_;
};

}  // namespace kh
