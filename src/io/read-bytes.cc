#include "src/io/read-bytes.h"

#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <string_view>

#include <fmt/core.h>

#include "cudamatrix/error.h"

namespace senone {
namespace {

using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

std::string ReadToEnd(std::FILE* stream, std::string_view name) {
  std::string bytes;
  std::array<char, 65536> block;
  while (std::feof(stream) == 0) {
    const size_t count = std::fread(block.data(), 1, block.size(), stream);
    if (std::ferror(stream) != 0) throw Error(fmt::format("{}: cannot read: {}", name, std::strerror(errno)));
    bytes.append(block.data(), count);
  }
  return bytes;
}

}  // namespace

std::string ReadFile(const std::filesystem::path& path) {
  // Mode "e" keeps the descriptor out of commands that other threads start.
  const Stream file(std::fopen(path.c_str(), "re"), std::fclose);
  if (!file) throw Error(fmt::format("{}: cannot open: {}", path.string(), std::strerror(errno)));
  return ReadToEnd(file.get(), path.string());
}

std::string ReadStandardInput() { return ReadToEnd(stdin, "standard input"); }

std::string ReadCommandOutput(const std::string& command) {
  const std::string name = fmt::format("command '{}'", command);
  Stream pipe(popen(command.c_str(), "re"), pclose);
  if (!pipe) throw Error(fmt::format("{}: cannot start: {}", name, std::strerror(errno)));
  std::string bytes = ReadToEnd(pipe.get(), name);
  const int status = pclose(pipe.release());
  if (status == -1) throw Error(fmt::format("{}: no exit status: {}", name, std::strerror(errno)));
  if (WIFSIGNALED(status)) throw Error(fmt::format("{}: killed by signal {}", name, WTERMSIG(status)));
  if (WEXITSTATUS(status) != 0) throw Error(fmt::format("{}: exited with status {}", name, WEXITSTATUS(status)));
  return bytes;
}

}  // namespace senone
