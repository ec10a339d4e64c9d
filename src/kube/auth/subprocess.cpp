#include "kube/auth/subprocess.h"

#include <fcntl.h>
#include <glib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <memory>
#include <utility>

#include "http/client/tls.h"

namespace kh::kube {
namespace {

constexpr std::size_t kLargestOutputBytes = std::size_t{1} << 20U;
/// The child's exit is polled for, as the child may leave an agent behind that keeps the pipes open.
constexpr Duration kPollPeriod = 10ms;

/// Appends what the pipe holds now. Returns false once the text is over the limit.
bool drain(int pipe, std::string& text) {
  std::array<char, 4096> buffer{};
  while (text.size() <= kLargestOutputBytes) {
    const ssize_t count = read(pipe, buffer.data(), buffer.size());
    if (count <= 0) return true;
    text.append(buffer.data(), count);
  }
  return false;
}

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

std::string describeExit(int status) {
  if (WIFSIGNALED(status)) return "was ended by signal " + std::to_string(WTERMSIG(status));
  return WEXITSTATUS(status) == 0 ? "" : "exited with code " + std::to_string(WEXITSTATUS(status));
}

class ChildProcess : public Immovable {
 public:
  ChildProcess(Loop& loop, std::function<void(const CommandResult&)> done) : loop_(loop), done_(std::move(done)) {}
  ~ChildProcess() override {
    killIfRunning();
    for (const int pipe : {outputPipe_, errorPipe_}) {
      if (pipe >= 0) close(pipe);
    }
  }

  /// Starts the command in a process group of its own. GLib gives it no input, and none of our sockets.
  void start(Command command) {
    std::vector<char*> arguments{command.program.data()};
    for (std::string& argument : command.arguments) arguments.push_back(argument.data());
    arguments.push_back(nullptr);
    g_auto(GStrv) environment = environmentWith(command.variables);
    constexpr auto kFlags = static_cast<GSpawnFlags>(G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD);
    const auto leadNewGroup = [](void* /*data*/) { setpgid(0, 0); };
    g_autoptr(GError) error = nullptr;
    if (g_spawn_async_with_pipes(nullptr, arguments.data(), environment, kFlags, leadNewGroup, nullptr, &pid_, nullptr,
                                 &outputPipe_, &errorPipe_, &error) == FALSE) {
      const bool missing = error->code == G_SPAWN_ERROR_NOENT;
      if (missing) result_.end = CommandResult::End::NotFound;
      finish(missing ? "was not found" : std::string("could not be started: ") + error->message);
      return;
    }
    for (const int pipe : {outputPipe_, errorPipe_}) fcntl(pipe, F_SETFL, O_NONBLOCK);
    deadline_ = loop_.after(
        command.timeout, [this, limit = command.timeout] { finish("did not finish within " + formatDuration(limit)); });
    poll();
  }

 private:
  void poll() {
    int status = 0;
    if (waitpid(pid_, &status, WNOHANG) != 0) pid_ = 0;
    const std::size_t shown = result_.errorOutput.size();
    const bool fits = drain(outputPipe_, result_.output) && drain(errorPipe_, result_.errorOutput);
    const std::string_view news = std::string_view(result_.errorOutput).substr(shown);
    if (isatty(STDERR_FILENO) == 1) std::fwrite(news.data(), 1, news.size(), stderr);
    if (!fits) {
      finish("wrote more than 1 MiB");
    } else if (pid_ == 0) {
      finish(describeExit(status));
    } else {
      nextStep_ = loop_.after(kPollPeriod, [this] { poll(); });
    }
  }

  /// An empty `failure` is a success. The answer owns what it uses, as the callback may destroy this object.
  void finish(std::string failure) {
    killIfRunning();
    deadline_ = {};
    if (failure.empty()) result_.end = CommandResult::End::Succeeded;
    result_.failure = std::move(failure);
    nextStep_ = loop_.after(0s, [done = std::move(done_), result = std::move(result_)] { done(result); });
  }

  void killIfRunning() {
    if (pid_ == 0) return;
    kill(-pid_, SIGKILL);
    // The child may have left its process group.
    kill(pid_, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
    pid_ = 0;
  }

  Loop& loop_;
  std::function<void(const CommandResult&)> done_;
  /// 0 unless the child is running.
  pid_t pid_ = 0;
  int outputPipe_ = -1;
  int errorPipe_ = -1;
  CommandResult result_;
  Handle deadline_;
  Handle nextStep_;
};

}  // namespace

Handle runCommand(Loop& loop, Command command, std::function<void(const CommandResult&)> done) {
  auto child = std::make_shared<ChildProcess>(loop, std::move(done));
  child->start(std::move(command));
  return Handle([child = std::move(child)]() mutable { child.reset(); });
}

}  // namespace kh::kube
