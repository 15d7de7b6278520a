#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

namespace senone {

/// Millions of strings at about 6 bytes each beyond their text, where a std::string costs 32 to 56. They never move.
class TextPool {
 public:
  using Handle = uint32_t;
  /// No string has it.
  static constexpr Handle kNone = ~Handle{0};

  /// Throws past 16 GB in all.
  Handle Add(std::string_view text);
  /// It ends at the first NUL.
  const char* operator[](Handle handle) const {
    const size_t place = handle * kAlignment;
    return blocks_[place / kBlockBytes].get() + place % kBlockBytes;
  }

 private:
  static constexpr size_t kAlignment = 4;
  static constexpr size_t kBlockBytes = size_t{1} << 20U;

  /// A longer string has a longer block to itself.
  std::vector<std::unique_ptr<char[]>> blocks_;  // NOLINT(modernize-avoid-c-arrays): a vector would touch every page.
  size_t used_ = kBlockBytes;
};

}  // namespace senone
