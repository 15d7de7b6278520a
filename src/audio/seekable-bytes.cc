#include "src/audio/seekable-bytes.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/io/read-bytes.h"

namespace senone {
namespace {

/// Decoders make many small reads, so one large one is faster for a clip.
constexpr size_t kLargeFile = 4 << 20;

}  // namespace

SeekableBytes SeekableBytes::OfFile(const std::filesystem::path& path) {
  std::error_code has_no_size;
  const uintmax_t size = file_size(path, has_no_size);
  // One such as /dev/zero never ends.
  if (std::error_code ignored; has_no_size && (is_character_file(path, ignored) || is_block_file(path, ignored)))
    throw Error(fmt::format("{}: it is a device, not a file", path.string()));
  if (has_no_size || size < kLargeFile) return SeekableBytes(ReadFile(path));
  SeekableBytes bytes("");
  bytes.size_ = static_cast<int64_t>(size);
  bytes.file_.reset(std::fopen(path.c_str(), "re"));
  if (!bytes.file_) throw Error(fmt::format("{}: cannot open: {}", path.string(), std::strerror(errno)));
  return bytes;
}

SeekableBytes SeekableBytes::OfCommand(const std::string& command) {
  SeekableBytes bytes("");
  const auto spill = [&] {
    if (!bytes.file_) bytes.file_.reset(std::tmpfile());
    const std::string_view part = bytes.contents_;
    if (!bytes.file_ || std::fwrite(part.data(), 1, part.size(), bytes.file_.get()) != part.size() ||
        std::fflush(bytes.file_.get()) != 0) {
      throw Error(fmt::format("command '{}': cannot keep its output in /tmp: {}", command, std::strerror(errno)));
    }
    bytes.contents_.clear();
  };
  ReadCommandOutput(command, [&](std::string_view block) {
    bytes.contents_ += block;
    bytes.size_ += std::ssize(block);
    if (bytes.file_ || bytes.contents_.size() >= kLargeFile) spill();
  });
  bytes.contents_.shrink_to_fit();
  return bytes;
}

int64_t SeekableBytes::Read(int64_t offset, std::span<char> destination) const {
  if (offset >= size_) return 0;
  if (!file_) return static_cast<int64_t>(contents_.copy(destination.data(), destination.size(), offset));
  return std::max<int64_t>(pread(fileno(file_.get()), destination.data(), destination.size(), offset), 0);
}

std::string SeekableBytes::Substring(int64_t offset, int64_t count) const {
  std::string bytes(std::clamp<int64_t>(size_ - offset, 0, count), '\0');
  bytes.resize(Read(offset, bytes));
  return bytes;
}

}  // namespace senone
