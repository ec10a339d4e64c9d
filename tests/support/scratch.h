#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>

#include "base/async/handle.h"
#include "base/files.h"
#include "base/format/text.h"

namespace kh::testing {

/// A temporary folder that is removed with its files.
class Scratch : public Immovable {
 public:
  Scratch() {
    if (mkdtemp(root_.data()) == nullptr) throw std::runtime_error("cannot make " + root_);
  }
  ~Scratch() override {
    std::error_code ignored;
    std::filesystem::remove_all(root_, ignored);
  }

  [[nodiscard]] std::string path(const std::string& name) const { return root_ + '/' + name; }

  /// Returns the path. A file that starts with `#!` can be run.
  // NOLINTNEXTLINE(readability-make-member-function-const): it changes the folder
  std::string write(const std::string& name, const std::string& text) {
    const std::filesystem::path file = path(name);
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << text;
    if (text.starts_with("#!")) std::filesystem::permissions(file, std::filesystem::perms::owner_all);
    return file;
  }

 private:
  std::string root_ = std::filesystem::temp_directory_path() / "kuberhealthy-XXXXXX";
};

inline Environment environmentOf(StringMap variables) {
  return [variables = std::move(variables)](std::string_view name) -> std::optional<std::string> {
    const auto found = variables.find(name);
    if (found == variables.end() || found->second.empty()) return std::nullopt;
    return found->second;
  };
}

template <typename T>
std::string errorOf(const Expected<T>& result) {
  return result ? "" : result.error();
}

template <typename T>
T valueOf(Expected<T> result) {
  if (!result) throw std::runtime_error(result.error());
  return std::move(*result);
}

}  // namespace kh::testing
