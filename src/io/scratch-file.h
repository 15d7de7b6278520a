#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

namespace senone {

/// A file that has no name, so that it vanishes however the program ends. The system's cache keeps a small one in
/// memory, and a large one need not fit. Any thread may use it.
class ScratchFile {
 public:
  /// `contents` says in messages what it holds.
  ScratchFile(std::filesystem::path folder, std::string contents);
  /// Another process's, to read. Throws if it is out of reach, as in another container.
  ScratchFile(const ScratchFile& like, const std::string& address);
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  /// By which other processes of this user and machine can open it.
  std::string Address() const;

  /// The offset of `count` new places, in a unit of the caller's. They take no disk until they are written.
  int64_t Reserve(int64_t count) { return reserved_.fetch_add(count); }
  /// Makes all places free again.
  void Clear() { reserved_ = 0; }

  /// These offsets are in values.
  template <class T>
  void Write(int64_t offset, std::span<const T> values) {
    WriteBytes(offset * sizeof(T), std::as_bytes(values));
  }
  template <class T>
  void Read(int64_t offset, std::span<T> values) const {
    ReadBytes(offset * sizeof(T), std::as_writable_bytes(values));
  }

 private:
  void WriteBytes(int64_t offset, std::span<const std::byte> bytes);
  void ReadBytes(int64_t offset, std::span<std::byte> bytes) const;
  [[noreturn]] void Fail(const char* action) const;

  std::filesystem::path folder_;
  std::string contents_;
  int file_;
  std::atomic<int64_t> reserved_ = 0;
};

}  // namespace senone
