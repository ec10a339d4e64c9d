#include "base/format/time_zone.h"

#include <glib.h>

#include "base/format/text.h"

namespace kh {

Expected<TimeZone> TimeZone::find(const std::string& name) {
  // GLib also takes a file's path, and POSIX's rules, in which `UTC+2` is two hours behind.
  const bool isName = !name.empty() && g_ascii_isalpha(name.front()) && percentEncode(name, "/+") == name &&
                      name.find('.') == std::string::npos;
  const std::string file = "/usr/share/zoneinfo/" + name;
  const bool isKnown = isName && (name == "UTC" || g_file_test(file.c_str(), G_FILE_TEST_IS_REGULAR) != FALSE);
  GTimeZone* found = isKnown ? g_time_zone_new_identifier(name.c_str()) : nullptr;
  if (found == nullptr) return Error{quote(name) + " is not a time zone; expected a name such as Europe/Paris"};
  TimeZone zone;
  zone.zone_ = std::shared_ptr<GTimeZone>(found, g_time_zone_unref);
  return zone;
}

std::chrono::seconds TimeZone::offsetAt(WallTime time) const {
  auto* zone = static_cast<GTimeZone*>(zone_.get());
  if (zone == nullptr) return 0s;
  return std::chrono::seconds(
      g_time_zone_get_offset(zone, g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, unixSeconds(time))));
}

}  // namespace kh
