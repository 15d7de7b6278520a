#include "src/io/folder-lock.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "cudamatrix/error.h"

namespace senone {

// NFS locks only a file that is open for writing. It stays, or two runs could each lock a file of that name.
FolderLock::FolderLock(const std::filesystem::path& folder)
    : file_(open((folder / ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  if (file_ < 0) throw Error(fmt::format("{}: cannot write: {}", (folder / ".lock").string(), std::strerror(errno)));
  if (flock(file_, LOCK_EX | LOCK_NB) == 0) return;
  if (errno == EWOULDBLOCK) {
    close(file_);
    throw Error(fmt::format("{} is in use by another run", folder.string()));
  }
  fmt::print(stderr, "warning: {} cannot be locked against other runs: {}\n", folder.string(), std::strerror(errno));
}

FolderLock::~FolderLock() { close(file_); }

}  // namespace senone
