#pragma once

#include <cstdint>
#include <iosfwd>
#include <string_view>

#include "cudamatrix/io/kaldi-io.h"

// Kaldi's three compressed forms of a matrix.

namespace senone {

/// With the numbers of Kaldi's --compression-method.
enum class CompressionMethod : uint8_t {
  kAutomatic = 1,  ///< By quartiles above 8 rows, and else two bytes.
  kByQuartiles,    ///< A byte, on a scale for each column that is finest between its quartiles.
  kTwoBytes,
  kTwoByteIntegers,  ///< From -32768 to 32767.
  kOneByte,
  kOneByteIntegers,  ///< From 0 to 255.
  kOneByteZeroToOne,
};

/// A matrix that is compressed as it is written.
struct Compressed {
  const HostMatrix<float>& matrix;
  CompressionMethod method = CompressionMethod::kAutomatic;
};

/// The text form holds the values that the codes stand for. Throws if a value is not finite.
void Write(std::ostream& out, KaldiForm form, const Compressed& x);

namespace detail {

inline bool IsCompressedToken(std::string_view token) { return token == "CM" || token == "CM2" || token == "CM3"; }

/// Reads what follows the token and its space.
HostMatrix<float> ReadCompressed(std::streambuf& in, std::string_view token);

}  // namespace detail
}  // namespace senone
