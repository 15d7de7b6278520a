#include "src/io/scratch-file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include <fmt/core.h>

#include "cudamatrix/error.h"

namespace senone {
namespace {

/// Repeats pread or pwrite, which may stop short, until all bytes have moved.
template <class Byte, class Transfer>
bool TransferAll(Transfer transfer, int file, std::span<Byte> bytes, int64_t offset) {
  for (size_t done = 0; done < bytes.size();) {
    const int64_t moved = transfer(file, bytes.data() + done, bytes.size() - done, offset + done);
    if (moved <= 0) return false;
    done += moved;
  }
  return true;
}

std::string IdentityOf(int file) {
  struct stat status{};
  return fstat(file, &status) == 0 ? fmt::format(" {} {}", status.st_dev, status.st_ino) : "";
}

}  // namespace

ScratchFile::ScratchFile(std::filesystem::path folder, std::string contents)
    : folder_(std::move(folder)), contents_(std::move(contents)) {
  std::string name = folder_ / "scratch-XXXXXX";
  file_ = mkostemp(name.data(), O_CLOEXEC);
  if (file_ < 0) Fail("keep");
  unlink(name.c_str());
}

ScratchFile::ScratchFile(const ScratchFile& like, const std::string& address)
    : folder_(like.folder_),
      contents_(like.contents_),
      file_(open(address.substr(0, address.find(' ')).c_str(), O_RDONLY | O_CLOEXEC)) {
  if (file_ < 0) Fail("share");
  // In another container, the same number is another process's.
  if (address.ends_with(IdentityOf(file_))) return;
  close(file_);
  errno = ESRCH;
  Fail("share");
}

std::string ScratchFile::Address() const { return fmt::format("/proc/{}/fd/{}{}", getpid(), file_, IdentityOf(file_)); }

ScratchFile::~ScratchFile() { close(file_); }

void ScratchFile::WriteBytes(int64_t offset, std::span<const std::byte> bytes) {
  if (!TransferAll(pwrite, file_, bytes, offset)) Fail("write");
}

void ScratchFile::ReadBytes(int64_t offset, std::span<std::byte> bytes) const {
  if (!TransferAll(pread, file_, bytes, offset)) Fail("read");
}

void ScratchFile::Fail(const char* action) const {
  const std::string cause = std::generic_category().message(errno);
  throw Error(fmt::format("cannot {} {} in {}: {}", action, contents_, folder_.string(), cause));
}

}  // namespace senone
