#pragma once

#include <functional>

#include "http/server/server.h"
#include "operator/operator.h"

namespace kh {

/// The order of leaving: stop the master's work, leave the election, go on serving until the Service has dropped us,
/// answer the requests under way, and store what is still held. All of it within the grace period.
class Shutdown : public Immovable {
 public:
  Shutdown(Loop& loop, Operator& replica, std::vector<http::Server*> servers, Duration gracePeriod,
           std::function<void()> done);

 private:
  void drainServers();
  void awaitUnfinishedWork();

  Loop& loop_;
  Operator& replica_;
  std::vector<http::Server*> servers_;
  std::size_t draining_ = 0;
  std::function<void()> done_;
  Handle deadline_;
  Handle step_;
};

}  // namespace kh
