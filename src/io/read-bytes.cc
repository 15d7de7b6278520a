#include "src/io/read-bytes.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <string_view>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/io/shell-pipe.h"

namespace senone {
namespace {

using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

void ReadBlocks(std::FILE* stream, std::string_view name, const std::function<void(std::string_view)>& take) {
  std::array<char, 65536> block;
  while (std::feof(stream) == 0) {
    const size_t count = std::fread(block.data(), 1, block.size(), stream);
    if (std::ferror(stream) != 0) throw Error(fmt::format("{}: cannot read: {}", name, std::strerror(errno)));
    take({block.data(), count});
  }
}

std::string ReadToEnd(std::FILE* stream, std::string_view name, size_t expected_bytes = 0) {
  std::string bytes;
  bytes.reserve(expected_bytes);
  ReadBlocks(stream, name, [&](std::string_view block) { bytes += block; });
  return bytes;
}

}  // namespace

std::string ReadFile(const std::filesystem::path& path) {
  // Mode "e" keeps the descriptor out of commands that other threads start.
  const Stream file(std::fopen(path.c_str(), "re"), std::fclose);
  if (!file) throw Error(fmt::format("{}: cannot open: {}", path.string(), std::strerror(errno)));
  std::error_code has_no_size;
  const uintmax_t size = file_size(path, has_no_size);
  return ReadToEnd(file.get(), path.string(), has_no_size ? 0 : size);
}

std::string ReadStandardInput() { return ReadToEnd(stdin, "standard input"); }

std::string ReadCommandOutput(const std::string& command) {
  std::string bytes;
  ReadCommandOutput(command, [&](std::string_view block) { bytes += block; });
  return bytes;
}

void ReadCommandOutput(const std::string& command, const std::function<void(std::string_view)>& take) {
  ShellPipe pipe(command, ShellPipe::Direction::kFromCommand);
  ReadBlocks(pipe.File(), pipe.Name(), take);
  pipe.Finish();
}

}  // namespace senone
