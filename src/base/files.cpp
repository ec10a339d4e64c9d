#include "base/files.h"

#include <glib.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <system_error>

#include "base/format/text.h"

namespace kh {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

Error unreadable(const std::string& path, const std::string& cause) {
  return {"cannot read " + quote(path) + ": " + cause};
}

}  // namespace

Expected<std::string> readFile(const std::string& path, std::size_t limitBytes) {
  const std::unique_ptr<std::FILE, CloseFile> file(std::fopen(path.c_str(), "rbe"));
  if (!file) return unreadable(path, std::generic_category().message(errno));
  std::string text;
  std::array<char, 4096> buffer{};
  while (std::feof(file.get()) == 0) {
    const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), file.get());
    if (std::ferror(file.get()) != 0) return unreadable(path, std::generic_category().message(errno));
    text.append(buffer.data(), count);
    if (text.size() > limitBytes) return unreadable(path, "it is larger than " + std::to_string(limitBytes) + " bytes");
  }
  return text;
}

void printLine(std::FILE* stream, std::string_view line) {
  std::fwrite(line.data(), 1, line.size(), stream);
  std::fputc('\n', stream);
  std::fflush(stream);
}

std::string hostName() {
  return g_get_host_name();
}

Environment processEnvironment() {
  return [](std::string_view name) -> std::optional<std::string> {
    const char* value = std::getenv(std::string(name).c_str());
    if (value == nullptr || *value == '\0') return std::nullopt;
    return value;
  };
}

}  // namespace kh
