#pragma once

#include <map>

#include "khjob/jobs.h"
#include "run/engine/events.h"

namespace kh::khjob {

/// Says once why a job named like a check does not run. If such a job was Running, it is set to Completed.
class NameClashes : public Immovable {
 public:
  NameClashes(Loop& loop, Jobs& jobs, run::Events& events);

 private:
  struct Clash {
    std::string explainedUid;
    Handle work;
  };

  void note(const kube::Key& key, Duration delay);
  void settle(const kube::Key& key);

  Loop& loop_;
  Jobs& jobs_;
  run::Events& events_;
  std::map<kube::Key, Clash> clashes_;
  Handle changes_;
};

}  // namespace kh::khjob
