#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>

namespace senone {

/// A running shell command, and a pipe from its standard output or to its standard input.
class ShellPipe {
 public:
  enum class Direction : uint8_t { kFromCommand, kToCommand };

  ShellPipe(const std::string& command, Direction direction);

  /// "command 'ls'", for messages.
  const std::string& Name() const { return name_; }
  std::FILE* File() const { return file_.get(); }

  /// Closes the pipe and waits. Throws unless the command exits with status 0; the destructor ignores how it ends.
  void Finish();

 private:
  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

}  // namespace senone
