#include "src/io/atomic-file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <random>

#include <fmt/core.h>

#include "cudamatrix/error.h"

namespace senone {
namespace {

/// Returns false, with errno set, if the data may not have reached the disk.
bool Sync(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return false;
  const bool synced = fsync(descriptor) == 0;
  return close(descriptor) == 0 && synced;
}

}  // namespace

void WriteFileAtomically(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write) {
  // Beside the target, because a rename is atomic only within one file system.
  const std::string temporary = fmt::format("{}.{:08x}.tmp", path.string(), std::random_device()());
  const auto check = [&path](bool succeeded) {
    if (!succeeded) throw Error(fmt::format("{}: cannot write: {}", path.string(), std::strerror(errno)));
  };
  try {
    std::ofstream stream(temporary, std::ios::binary);
    check(stream.is_open());
    write(stream);
    stream.close();
    check(stream.good());
    check(Sync(temporary));
    check(std::rename(temporary.c_str(), path.c_str()) == 0);
  } catch (...) {
    std::remove(temporary.c_str());
    throw;
  }
  // Makes the rename durable. Some network file systems refuse, and the file is whole either way.
  Sync(path.parent_path() / ".");
}

}  // namespace senone
