#pragma once

#include <memory>
#include <string>

#include "base/expected.h"
#include "base/format/time.h"

namespace kh {

/// A zone of the system's database. The default is UTC.
class TimeZone {
 public:
  /// Finds a zone by a name such as `Europe/Paris`.
  static Expected<TimeZone> find(const std::string& name);
  [[nodiscard]] bool isUtc() const { return zone_ == nullptr; }
  /// How far the zone's clocks are ahead of UTC at that time.
  [[nodiscard]] std::chrono::seconds offsetAt(WallTime time) const;

 private:
  std::shared_ptr<void> zone_;
};

}  // namespace kh
