#pragma once

#include <zlib.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "src/io/line-reader.h"

// Text files that are too large to hold, and are often compressed by gzip.

namespace senone {

/// Gives lines as LineReader does, from a block of the file at a time.
class LargeTextReader {
 public:
  static constexpr size_t kLongestLine = size_t{1} << 28U;

  /// The path "-" is standard input.
  explicit LargeTextReader(const std::filesystem::path& path);
  LargeTextReader(const LargeTextReader&) = delete;
  LargeTextReader& operator=(const LargeTextReader&) = delete;

  /// Valid until the next call, and empty after the last line. Throws if compressed data is damaged or cut short.
  std::optional<std::string_view> Next();
  /// The same in any encoding.
  std::optional<std::string_view> NextBytes();
  const std::string& Name() const { return name_; }
  /// "lm.arpa:12", to begin a message about the line that Next gave.
  std::string Locate() const;

 private:
  /// False at the end of the file.
  bool ReadBlock();

  std::string name_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::string block_;
  /// The bytes of the block that are whole lines.
  size_t whole_ = 0;
  LineReader lines_{name_, ""};
};

using TextSink = std::function<void(std::string_view)>;

/// Replaces `path` atomically with the text that `write` gives to its sink, compressed if the name ends in ".gz".
void WriteLargeText(const std::filesystem::path& path, const std::function<void(const TextSink&)>& write);

}  // namespace senone
