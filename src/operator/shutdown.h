#pragma once

#include <functional>

#include "operator/operator.h"
#include "web/server.h"

namespace kh::control {

/// The order of leaving: stop the master's work, leave the election, go on serving until the Service has dropped us,
/// answer the requests under way, and store what is still held. All of it within the grace period.
class Shutdown : public Pinned {
 public:
  Shutdown(Loop& loop, Operator& replica, std::vector<web::Server*> servers, Duration gracePeriod,
           std::function<void()> done);

 private:
  void drainServers();
  void awaitUnfinishedWork();

  Loop& loop_;
  Operator& replica_;
  std::vector<web::Server*> servers_;
  std::size_t draining_ = 0;
  std::function<void()> done_;
  Handle deadline_;
  Handle step_;
};

}  // namespace kh::control
