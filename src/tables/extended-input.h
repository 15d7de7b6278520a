#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <istream>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/io/shell-pipe.h"
#include "src/tables/extended-name.h"

namespace senone {

/// The bytes of a file, a command or standard input. Reading throws if the system fails, or on reaching the end of a
/// command that did not succeed.
class ExtendedInput : private std::streambuf {
 public:
  explicit ExtendedInput(const ExtendedName& name);

  /// For messages.
  const std::string& Name() const { return name_; }
  std::istream& Stream() { return stream_; }
  /// Bytes from the start of the file.
  int64_t Position() const { return end_position_ - (egptr() - gptr()); }
  /// Of a plain file, and otherwise 0.
  int64_t Size() const;

  /// The next `count` bytes, or all that are left, without passing over them.
  std::string_view Peek(size_t count);
  /// Goes to `name` if that is a place in the file that is open.
  bool MoveTo(const ExtendedName& name);
  /// Lets a command run to its end, so that its failure is noticed.
  void Finish();

 private:
  int_type underflow() override;
  std::streamsize showmanyc() override { return std::max<int64_t>(Size() - Position(), 0); }
  std::streamsize xsgetn(char* to, std::streamsize count) override;
  /// Adds to the bytes in the buffer. False at the end.
  bool Fill();
  /// One call to the system. 0 at the end.
  size_t ReadSome(char* to, size_t count);

  ExtendedName::Kind kind_;
  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
  std::optional<ShellPipe> pipe_;
  /// Negative once a command has ended.
  int descriptor_ = 0;
  std::vector<char> buffer_;
  /// Small after a jump, as the next one may be near, and then doubled by each read.
  size_t read_size_;
  /// Of the byte after those in the buffer.
  int64_t end_position_ = 0;
  std::istream stream_{this};
};

/// The whole of what an extended file name gives, under the name that messages should use for it.
struct NamedBytes {
  std::string name;
  std::string bytes;
};
NamedBytes ReadExtended(std::string_view name);

}  // namespace senone
