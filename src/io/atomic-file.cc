#include "src/io/atomic-file.h"

#include <fcntl.h>
#include <fnmatch.h>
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

[[noreturn]] void ThrowCannotWrite(const std::filesystem::path& path, std::string_view reason) {
  throw Error(fmt::format("{}: cannot write: {}", path.string(), reason));
}

/// Where the symbolic links from `path` end: at a regular file, or at a name that is free.
std::filesystem::path FileToReplace(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::file_status found = status(path, error);
  if (!status_known(found)) ThrowCannotWrite(path, error.message());  // Such as a loop of links.
  if (exists(found) && !is_regular_file(found)) ThrowCannotWrite(path, "it is not a regular file");
  std::filesystem::path target = path;
  while (is_symlink(target)) target = target.parent_path() / read_symlink(target);
  return target;
}

}  // namespace

void WriteFileAtomically(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write,
                         Durability durability) {
  const bool synced = durability == Durability::kSynced;
  const std::filesystem::path target = FileToReplace(path);
  // Beside the target, because a rename is atomic only within one file system.
  const std::string temporary = fmt::format("{}.{:08x}.tmp", target.string(), std::random_device()());
  const auto check = [&path](bool succeeded) {
    if (!succeeded) ThrowCannotWrite(path, std::strerror(errno));
  };
  try {
    std::ofstream stream(temporary, std::ios::binary);
    check(stream.is_open());
    // Before anything is written. A file system without permissions may refuse.
    std::error_code ignored;
    if (exists(target)) std::filesystem::permissions(temporary, status(target).permissions(), ignored);
    write(stream);
    stream.close();
    check(stream.good());
    check(!synced || Sync(temporary));
    check(std::rename(temporary.c_str(), target.c_str()) == 0);
  } catch (...) {
    std::remove(temporary.c_str());
    throw;
  }
  // Makes the rename durable. Some network file systems refuse, and the file is whole either way.
  if (synced) Sync(target.parent_path() / ".");
}

void RemoveUnfinishedWrites(const std::filesystem::path& path) {
  std::string pattern = ".";
  for (int digit = 0; digit < 8; ++digit) pattern += "[0-9a-f]";
  pattern += ".tmp";
  const std::string name = path.filename();
  for (const auto& file : std::filesystem::directory_iterator(absolute(path).parent_path())) {
    const std::string found = file.path().filename();
    if (found.starts_with(name) && fnmatch(pattern.c_str(), found.c_str() + name.size(), 0) == 0) remove(file.path());
  }
}

}  // namespace senone
