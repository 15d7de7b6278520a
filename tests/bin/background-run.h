#pragma once

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "src/io/read-bytes.h"

namespace senone {

/// A command that runs beside the test, with its standard error in the folder's file "log".
class BackgroundRun {
 public:
  BackgroundRun(const std::filesystem::path& folder, const std::string& command) : log_(folder / "log") {
    remove(log_);
    std::array<std::string, 3> words{"sh", "-c", "cd '" + folder.string() + "' && exec " + command + " 2>log"};
    const std::array<char*, 4> arguments{words[0].data(), words[1].data(), words[2].data(), nullptr};
    // A shell that starts the tests in the background makes them ignore it.
    const auto earlier = std::signal(SIGINT, SIG_DFL);
    if (posix_spawnp(&pid_, "sh", nullptr, nullptr, arguments.data(), environ) != 0) status_ = 127;
    std::signal(SIGINT, earlier);
  }
  BackgroundRun(const BackgroundRun&) = delete;
  BackgroundRun& operator=(const BackgroundRun&) = delete;
  ~BackgroundRun() { End(SIGTERM); }

  pid_t pid() const { return pid_; }
  std::string Log() const { return exists(log_) ? ReadFile(log_) : ""; }
  /// False if it ends first.
  bool WaitUntil(const std::function<bool()>& condition) {
    while (!HasEnded(WNOHANG) && !condition()) usleep(1000);
    return !status_;
  }
  bool WaitForText(const std::string& text) {
    return WaitUntil([&] { return Log().find(text) != std::string::npos; });
  }
  /// Sends the signal, unless that is 0, and waits. Gives the status as a shell would.
  int End(int signal = 0) {
    if (!status_) kill(pid_, signal);
    HasEnded(0);
    return status_.value_or(-1);
  }

 private:
  bool HasEnded(int options) {
    if (int status = 0; !status_ && waitpid(pid_, &status, options) == pid_)
      status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    return status_.has_value();
  }

  std::filesystem::path log_;
  pid_t pid_ = 0;
  std::optional<int> status_;
};

}  // namespace senone
