#pragma once

#include <sys/auxv.h>

#include <filesystem>
#include <string>

namespace kh::cli {

/// The path of `kuberhealthy-probe`, which does whatever needs libcurl. It is installed beside this program.
inline std::string probeProgram() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the kernel gives it
  const auto* self = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  return std::filesystem::canonical(self).replace_filename("kuberhealthy-probe");
}

}  // namespace kh::cli
