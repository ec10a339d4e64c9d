#include <glib.h>

#include "base/async/blocking_steps.h"
#include "base/files.h"
#include "base/format/text.h"
#include "cli/commands.h"

namespace kh::cli {

int useVolume(const VolumeOptions& options) {
  if (options.verb == "write") {
    g_autoptr(GError) error = nullptr;
    constexpr auto kFlags =
        static_cast<GFileSetContentsFlags>(G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE);
    if (g_file_set_contents_full(options.file.c_str(), options.text.c_str(), -1, kFlags, 0644, &error) == FALSE)
      throw Failure(error->message);
    return 0;
  }
  const Expected<std::string> found = readFile(options.file, options.text.size());
  if (!found) throw Failure(found.error());
  if (*found != options.text)
    throw Failure(options.file + " holds " + quote(*found) + ", which is not what was written");
  return 0;
}

}  // namespace kh::cli
