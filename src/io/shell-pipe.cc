#include "src/io/shell-pipe.h"

#include <sys/wait.h>

#include <cerrno>
#include <cstring>

#include <fmt/core.h>

#include "cudamatrix/error.h"

namespace senone {

ShellPipe::ShellPipe(const std::string& command, Direction direction)
    : name_(fmt::format("command '{}'", command)),
      file_(popen(command.c_str(), direction == Direction::kFromCommand ? "re" : "we"), pclose) {
  if (!file_) throw Error(fmt::format("{}: cannot start: {}", name_, std::strerror(errno)));
}

void ShellPipe::Finish() {
  const int status = pclose(file_.release());
  if (status == -1) throw Error(fmt::format("{}: no exit status: {}", name_, std::strerror(errno)));
  if (WIFSIGNALED(status)) throw Error(fmt::format("{}: killed by signal {}", name_, WTERMSIG(status)));
  if (WEXITSTATUS(status) != 0) throw Error(fmt::format("{}: exited with status {}", name_, WEXITSTATUS(status)));
}

}  // namespace senone
