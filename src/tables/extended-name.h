#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace senone {

/// What one of Kaldi's extended file names stands for.
struct ExtendedName {
  enum class Kind : uint8_t { kStandard, kCommand, kFile };

  /// "-" or "", "COMMAND |", "FILE" or "FILE:OFFSET".
  static ExtendedName ForReading(std::string_view text);
  /// "-" or "", "| COMMAND" or "FILE".
  static ExtendedName ForWriting(std::string_view text);

  Kind kind = Kind::kStandard;
  /// The command or the path.
  std::string target;
  int64_t offset = 0;
};

}  // namespace senone
