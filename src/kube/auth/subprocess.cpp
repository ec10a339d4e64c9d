#include "kube/auth/subprocess.h"

#include <fcntl.h>
#include <glib.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <memory>
#include <system_error>
#include <thread>
#include <utility>

#include "http/client/tls.h"

namespace kh::kube {
namespace {

constexpr std::size_t kLargestOutputBytes = std::size_t{1} << 20U;
/// The child's exit is polled for, as the child may leave an agent behind that keeps the pipes open.
constexpr int kExitPollMilliseconds = 10;

/// Collects what a child writes to one descriptor.
class Capture : public Immovable {
 public:
  Capture() {
    if (pipe2(ends_.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category());
    fcntl(ends_[0], F_SETFL, O_NONBLOCK);
  }
  ~Capture() override {
    for (const int end : ends_) close(end);
  }

  [[nodiscard]] int readEnd() const { return ends_[0]; }
  [[nodiscard]] int writeEnd() const { return ends_[1]; }

  /// Appends what the pipe holds now. Returns false once the text is over the limit.
  bool drainInto(std::string& text) const {
    std::array<char, 4096> buffer{};
    while (text.size() <= kLargestOutputBytes) {
      const ssize_t count = read(readEnd(), buffer.data(), buffer.size());
      if (count <= 0) return true;
      text.append(buffer.data(), count);
    }
    return false;
  }

 private:
  std::array<int, 2> ends_{};
};

/// The environment that this process was started with, plus `variables`.
char** environmentWith(const StringMap& variables) {
  char** all = g_get_environ();
  if (const std::optional<std::string>& file = hiddenAuthorityFile()) {
    all = file->empty() ? g_environ_unsetenv(all, kAuthorityFileVariable)
                        : g_environ_setenv(all, kAuthorityFileVariable, file->c_str(), TRUE);
  }
  for (const auto& [name, value] : variables) all = g_environ_setenv(all, name.c_str(), value.c_str(), TRUE);
  return all;
}

/// Starts the command in a process group of its own, with default signals and none of our sockets.
pid_t spawn(Command command, const Capture& output, const Capture& errorOutput) {
  std::vector<char*> arguments{command.program.data()};
  for (std::string& argument : command.arguments) arguments.push_back(argument.data());
  arguments.push_back(nullptr);
  g_auto(GStrv) environment = environmentWith(command.variables);

  posix_spawn_file_actions_t files{};
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output.writeEnd(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, errorOutput.writeEnd(), STDERR_FILENO);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

  posix_spawnattr_t attributes{};
  posix_spawnattr_init(&attributes);
  sigset_t signals{};
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  pid_t child = 0;
  const int failure = posix_spawnp(&child, command.program.c_str(), &files, &attributes, arguments.data(), environment);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (failure != 0) throw std::system_error(failure, std::generic_category());
  return child;
}

void killAndReap(pid_t child) {
  kill(-child, SIGKILL);
  // The child may have left its process group.
  kill(child, SIGKILL);
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
}

std::string describeExit(int status) {
  if (WIFSIGNALED(status)) return "was ended by signal " + std::to_string(WTERMSIG(status));
  return WEXITSTATUS(status) == 0 ? "" : "exited with code " + std::to_string(WEXITSTATUS(status));
}

/// Runs the command and fills in the outputs of `result`. Returns why the command failed, or empty.
std::string supervise(const Command& command, const std::stop_token& stop, CommandResult& result) {
  const Capture output;
  const Capture errorOutput;
  const auto deadline = std::chrono::steady_clock::now() + command.timeout;
  const pid_t child = spawn(command, output, errorOutput);
  const bool hasTerminal = isatty(STDERR_FILENO) == 1;
  while (true) {
    int status = 0;
    const std::size_t shown = result.errorOutput.size();
    const bool ended = waitpid(child, &status, WNOHANG) != 0;
    const bool fits = output.drainInto(result.output) && errorOutput.drainInto(result.errorOutput);
    if (hasTerminal) std::fwrite(result.errorOutput.data() + shown, 1, result.errorOutput.size() - shown, stderr);
    if (ended && fits) return describeExit(status);
    if (!fits || stop.stop_requested() || std::chrono::steady_clock::now() >= deadline) {
      if (!ended) killAndReap(child);
      return fits ? "did not finish within " + formatDuration(command.timeout) : "wrote more than 1 MiB";
    }
    std::array<pollfd, 2> pipes{{{output.readEnd(), POLLIN, 0}, {errorOutput.readEnd(), POLLIN, 0}}};
    poll(pipes.data(), pipes.size(), kExitPollMilliseconds);
  }
}

CommandResult notStarted(const std::system_error& failure) {
  const bool missing = failure.code() == std::errc::no_such_file_or_directory;
  if (missing) return {.end = CommandResult::End::NotFound, .failure = "was not found"};
  return {.failure = "could not be started: " + failure.code().message()};
}

CommandResult runToEnd(const Command& command, const std::stop_token& stop) {
  try {
    CommandResult result;
    result.failure = supervise(command, stop, result);
    if (result.failure.empty()) result.end = CommandResult::End::Succeeded;
    return result;
  } catch (const std::system_error& failure) {
    return notStarted(failure);
  }
}

}  // namespace

Handle runCommand(Loop& loop, Command command, std::function<void(const CommandResult&)> done) {
  // Only the loop's thread ever owns the callback.
  auto callback = std::make_shared<decltype(done)>(std::move(done));
  const auto answer = [&loop, wanted = std::weak_ptr(callback)](CommandResult result) {
    loop.post([wanted, result = std::move(result)] {
      if (const auto alive = wanted.lock()) (*alive)(result);
    });
  };
  std::shared_ptr<std::jthread> worker;
  try {
    worker = std::make_shared<std::jthread>(
        [answer, command = std::move(command)](const std::stop_token& stop) { answer(runToEnd(command, stop)); });
  } catch (const std::system_error& failure) {
    answer(notStarted(failure));
  }
  return Handle([callback, worker]() mutable {
    callback.reset();
    worker.reset();
  });
}

}  // namespace kh::kube
