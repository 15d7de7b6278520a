#pragma once

#include <bit>
#include <string>
#include <string_view>

#include "cudamatrix/io/kaldi-io.h"

// What the reader and the writer both know of the binary form.

namespace senone::detail {

static_assert(std::endian::native == std::endian::little, "numbers are read and written as they lie in memory");

inline constexpr std::string_view kBinaryMark{"\0B", 2};

/// The word that an object starts with, such as "FM" for a float matrix.
inline std::string BinaryToken(KaldiObject object, ElementType type) {
  return {type == ElementType::kDouble ? 'D' : 'F', "VMP"[static_cast<int>(object)]};
}

}  // namespace senone::detail
