#include "cli/probes_review.h"

#include <glib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/async/handle.h"
#include "base/format/json.h"
#include "cli/manifests.h"
#include "cli/probe_program.h"

namespace kh::cli {
namespace {

/// What `kuberhealthy-probe --review` prints for that text. Only that program has the parser that the URLs will meet.
Expected<std::string> askProbeProgram(const std::string& text) {
  int input = memfd_create("probes", MFD_CLOEXEC);
  const Handle closing([input] { close(input); });
  if (pwrite(input, text.data(), text.size(), 0) != std::ssize(text)) return Error{g_strerror(errno)};
  std::string program = probeProgram();
  std::string flag = "--review";
  std::array<char*, 3> arguments = {program.data(), flag.data(), nullptr};
  const auto redirectInput = [](void* descriptor) { dup2(*static_cast<int*>(descriptor), STDIN_FILENO); };
  g_autofree char* output = nullptr;
  g_autoptr(GError) error = nullptr;
  int status = 0;
  if (g_spawn_sync(nullptr, arguments.data(), nullptr, G_SPAWN_CHILD_INHERITS_STDIN, redirectInput, &input, &output,
                   nullptr, &status, &error) == FALSE ||
      g_spawn_check_wait_status(status, &error) == FALSE) {
    return Error{error->message};
  }
  return std::string(output);
}

}  // namespace

bool isProbes(const yaml::Node& document) {
  return std::ranges::any_of(document.entries, [](const yaml::Entry& entry) {
    return entry.key == "targets" || entry.key == "defaults" || !suggestion(entry.key, {"targets"}).empty();
  });
}

bool holdsProbes(const yaml::Entry& file) {
  const auto has = [&text = file.value->text](const char* word) { return text.find(word) != std::string::npos; };
  return has("targets") && has("url") && lowerCase(file.key).find("probes") != std::string::npos;
}

std::vector<Finding> reviewProbes(const std::string& text) {
  const Expected<std::string> output = askProbeProgram(text);
  if (!output)
    return {{.message = "probes are reviewed by kuberhealthy-probe, which comes with this program: " + output.error()}};
  const JsonDocument mistakes(*output);
  std::vector<Finding> findings;
  for (const JsonView mistake : mistakes.root().items())
    findings.push_back({.line = static_cast<int>(mistake["line"].integer()), .message = mistake["message"].text()});
  for (const auto& [line, message] : yaml::findStrays(parseManifests(text).documents).inValues)
    findings.push_back({.line = line, .error = false, .message = message});
  return findings;
}

std::vector<Finding> reviewEmbeddedProbes(const yaml::Node& text) {
  std::vector<Finding> findings = reviewProbes(text.text);
  for (Finding& finding : findings) finding.line = lineInManifest(text, finding.line);
  return findings;
}

}  // namespace kh::cli
