#include "src/tables/extended-output.h"

#include <cerrno>
#include <csignal>
#include <cstring>
#include <ext/stdio_sync_filebuf.h>
#include <fstream>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/io/atomic-file.h"
#include "src/io/shell-pipe.h"
#include "src/tables/extended-name.h"

namespace senone {
namespace {

using Writer = std::function<void(std::ostream&)>;

/// Turns the signal that would end the program into a failed write. An empty handler does so without being inherited
/// by the commands that start meanwhile, as SIG_IGN would be.
class BrokenPipeGuard {
 public:
  BrokenPipeGuard() : previous_(std::signal(SIGPIPE, [](int) {})) {}
  ~BrokenPipeGuard() { std::signal(SIGPIPE, previous_); }
  BrokenPipeGuard(const BrokenPipeGuard&) = delete;
  BrokenPipeGuard& operator=(const BrokenPipeGuard&) = delete;

 private:
  void (*previous_)(int);
};

void WriteAndFlush(std::string_view name, std::ostream& stream, const Writer& write) {
  try {
    if (stream) write(stream);
  } catch (const Error&) {
    if (stream) throw;
  }
  if (!stream.flush()) throw Error(fmt::format("{}: cannot write: {}", name, std::strerror(errno)));
}

void WriteToFile(const std::string& path, const Writer& write, Durability durability) {
  std::error_code absent;
  if (!std::filesystem::is_other(path, absent)) {
    return WriteFileAtomically(path, [&](std::ostream& file) { WriteAndFlush(path, file, write); }, durability);
  }
  // A device or a named pipe cannot be replaced.
  const BrokenPipeGuard guard;
  std::ofstream stream(path, std::ios::binary);
  WriteAndFlush(path, stream, write);
}

void WriteToCommand(const std::string& command, const Writer& write) {
  const BrokenPipeGuard guard;
  ShellPipe pipe(command, ShellPipe::Direction::kToCommand);
  __gnu_cxx::stdio_sync_filebuf<char> buffer(pipe.File());
  std::ostream stream(&buffer);
  try {
    WriteAndFlush(pipe.Name(), stream, write);
  } catch (const Error&) {
    if (!stream) pipe.Finish();  // The command's own failure says more than a broken pipe does.
    throw;
  }
  pipe.Finish();
}

}  // namespace

void WriteExtended(std::string_view name, const Writer& write, Durability durability) {
  const ExtendedName output = ExtendedName::ForWriting(name);
  if (output.kind == ExtendedName::Kind::kCommand) return WriteToCommand(output.target, write);
  // Replacing the file behind a descriptor's name would lose whatever else the shell sends there.
  if (output.target == "/dev/stderr" || output.target.starts_with("/dev/fd/")) {
    std::ofstream stream(output.target, std::ios::binary | std::ios::app);
    return WriteAndFlush(output.target, stream, write);
  }
  if (output.kind == ExtendedName::Kind::kFile && output.target != "/dev/stdout")
    return WriteToFile(output.target, write, durability);
  __gnu_cxx::stdio_sync_filebuf<char> buffer(stdout);
  std::ostream stream(&buffer);
  WriteAndFlush("standard output", stream, write);
}

}  // namespace senone
