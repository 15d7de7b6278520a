#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <utility>

namespace senone {

/// A file's bytes at any offset. A large regular file stays on its disk, and a command's large output goes to one.
class SeekableBytes {
 public:
  explicit SeekableBytes(std::string contents) : contents_(std::move(contents)), size_(std::ssize(contents_)) {}
  static SeekableBytes OfFile(const std::filesystem::path& path);
  static SeekableBytes OfCommand(const std::string& command);

  int64_t size() const { return size_; }
  /// Gives the number of bytes read, which falls short at the end, or if the disk fails.
  int64_t Read(int64_t offset, std::span<char> destination) const;
  std::string Substring(int64_t offset, int64_t count) const;

 private:
  std::string contents_;
  int64_t size_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
};

}  // namespace senone
