#pragma once

#include <string>
#include <variant>
#include <vector>

namespace kh::config {

inline constexpr const char* defaultConfigFile = "/etc/config/kuberhealthy.yaml";

struct Flags {
  /// Empty for the default file, which alone may be missing.
  std::string configFile;
  std::string kubeconfig;
  std::string only;
  bool debug = false;
  bool forceMaster = false;
  /// --forceMaster=false, which overrules the file.
  bool forceMasterOff = false;
};

/// --help, --version or a bad flag: print the text, to standard error unless the code is 0, and leave.
struct Exit {
  int code = 0;
  std::string text;
};

/// `arguments` does not include the program's name.
std::variant<Flags, Exit> parseFlags(const std::vector<std::string>& arguments, const std::string& version);

}  // namespace kh::config
