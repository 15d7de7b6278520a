#pragma once

#include <fmt/core.h>

#include <filesystem>
#include <ostream>
#include <string>

#include "src/io/read-bytes.h"
#include "tests/support/temp-dir.h"

namespace senone {

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

inline std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "status " << outcome.status << "\n" << outcome.out << outcome.err;
}

/// Runs the program as a user does, in a folder of its own.
class ProgramRunner {
 protected:
  /// Beside the tests, in a build and in a bundle alike.
  static std::string Program() {
    return std::filesystem::read_symlink("/proc/self/exe").parent_path() / "../bin/senone";
  }

  Outcome Senone(const std::string& arguments, const std::string& environment = "") const {
    const std::string status = ReadCommandOutput(fmt::format("cd '{}' && {} '{}' >out 2>err {}; echo $?",
                                                             dir_.Path().string(), environment, Program(), arguments));
    return {std::stoi(status), Contents("out"), Contents("err")};
  }
  std::string Contents(const std::string& file) const { return ReadFile(dir_.Path() / file); }
  bool Exists(const std::string& file) const { return exists(dir_.Path() / file); }

  TempDir dir_;
};

}  // namespace senone
