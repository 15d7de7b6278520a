#pragma once

#include <filesystem>

namespace senone {

/// Keeps other runs out of a folder. The system lets go when the process ends, however it does.
class FolderLock {
 public:
  /// Throws if another has the folder. Where the file system has no locks, it warns.
  explicit FolderLock(const std::filesystem::path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  int file_;
};

}  // namespace senone
