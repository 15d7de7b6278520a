#include "cudamatrix/io/kaldi-compressed.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <sstream>
#include <vector>

#include "cudamatrix/cpu/parallel.h"
#include "cudamatrix/error.h"
#include "cudamatrix/io/kaldi-binary.h"

namespace senone {
namespace {

using detail::WriteValues;
using enum CompressionMethod;

/// In "CM", the codes that stand for a column's knots: its least value, lower and upper quartiles and greatest value.
constexpr std::array<float, 4> kKnotCodes{0, 64, 192, 255};
constexpr int64_t kKnots = kKnotCodes.size();

/// A NaN becomes `low`.
float Within(float low, float high, float x) {
  const float raised = x > low ? x : low;
  return raised < high ? raised : high;
}

/// What follows the token. The codes of "CM2" and "CM3", and the knots of "CM", divide the range evenly.
struct Header {
  float least;
  float range;
  int32_t rows;
  int32_t cols;

  template <class Code>
  std::vector<float> Expand(std::span<const Code> codes) const {
    const float step = range * (1.0F / std::numeric_limits<Code>::max());
    std::vector<float> values(codes.size());
    for (size_t i = 0; i < codes.size(); ++i) values[i] = least + step * codes[i];
    return values;
  }

  template <class Code>
  Code Encode(float value) const {
    const float share = Within(0, 1, (value - least) / range);
    return static_cast<Code>(static_cast<int32_t>(share * std::numeric_limits<Code>::max() + 0.499));
  }

  template <class Code>
  std::vector<Code> EncodeAll(std::span<const float> values) const {
    std::vector<Code> codes(values.size());
    std::ranges::transform(values, codes.begin(), [*this](float value) { return Encode<Code>(value); });
    return codes;
  }
};

/// A value as the start of a piece and a distance along it.
struct OnPiece {
  float start;
  float distance;
};

/// Maps `x` along the three straight pieces that join four points.
OnPiece AlongPieces(float x, std::array<float, 4> from, std::array<float, 4> to) {
  const auto pick = [&](float first, float second, float third) {
    const float upper = x > from[2] ? third : second;
    return x > from[1] ? upper : first;
  };
  const float start = pick(from[0], from[1], from[2]);
  const float low = pick(to[0], to[1], to[2]);
  return {low, (x - start) / (pick(from[1], from[2], from[3]) - start) * (pick(to[1], to[2], to[3]) - low)};
}

float ValueOfCode(uint8_t code, std::array<float, 4> knots) {
  const OnPiece value = AlongPieces(code, kKnotCodes, knots);
  return value.start + value.distance;
}

uint8_t CodeOfValue(float value, std::array<float, 4> knots) {
  const OnPiece code = AlongPieces(value, knots, kKnotCodes);
  return static_cast<uint8_t>(
      static_cast<int32_t>(code.start + 0.5 + Within(0, kKnotCodes[3] - code.start, code.distance)));
}

std::array<float, 4> KnotsAt(const float* knots) { return {knots[0], knots[1], knots[2], knots[3]}; }

/// `codes` go by columns.
std::vector<float> ExpandByQuartiles(std::span<const float> knots, std::span<const uint8_t> codes) {
  // Few enough that the rows of the result stay in the first cache until all their columns are filled.
  constexpr int64_t kBlockRows = 64;
  const int64_t cols = std::ssize(knots) / kKnots;
  const int64_t rows = std::ssize(codes) / cols;
  std::vector<float> values(codes.size());
  ParallelFor((rows + kBlockRows - 1) / kBlockRows, /*work=*/0, [&](int64_t block) {
    const int64_t first = block * kBlockRows;
    const int64_t count = std::min(kBlockRows, rows - first);
    std::array<float, kBlockRows> column;
    for (int64_t col = 0; col < cols; ++col) {
      const std::array<float, 4> to = KnotsAt(&knots[kKnots * col]);
      const uint8_t* from = &codes[col * rows + first];
#pragma omp simd simdlen(16)
      for (int64_t row = 0; row < count; ++row) column[row] = ValueOfCode(from[row], to);
      for (int64_t row = 0; row < count; ++row) values[(first + row) * cols + col] = column[row];
    }
  });
  return values;
}

/// The code that sorting would put at `rank`. Counting for each of its bits vectorises, where partitioning does not.
uint16_t CodeAtRank(std::span<const uint16_t> codes, int64_t rank) {
  constexpr size_t kMostCounted = 1U << 15U;  // Narrow counters go twice as fast.
  uint16_t found = 0;
  for (unsigned bit = 1U << 15U; bit > 0; bit >>= 1U) {
    const auto trial = static_cast<uint16_t>(found | bit);
    int64_t below = 0;
    for (size_t first = 0; first < codes.size(); first += kMostCounted) {
      uint16_t count = 0;
      for (const uint16_t code : codes.subspan(first, std::min(kMostCounted, codes.size() - first)))
        count += code < trial ? 1 : 0;
      below += count;
    }
    found = below <= rank ? trial : found;
  }
  return found;
}

/// They rise strictly, so that no piece is flat. After its `rows`, the column is padded with the greatest code.
std::array<uint16_t, 4> KnotsOf(std::span<const uint16_t> column, int64_t rows) {
  const std::array<int64_t, 4> ranks = rows > kKnots ? std::array<int64_t, 4>{0, rows / 4, 3 * (rows / 4), rows - 1}
                                                     : std::array<int64_t, 4>{0, 1, 2, 3};
  std::array<uint16_t, 4> knots{};
  for (int i = 0; i < kKnots; ++i) {
    const int code = ranks[i] < rows ? CodeAtRank(column, ranks[i]) : 0;
    knots[i] = std::clamp<int>(code, i == 0 ? 0 : knots[i - 1] + 1, UINT16_MAX - 3 + i);
  }
  return knots;
}

void WriteByQuartiles(std::ostream& out, Header header, const HostMatrix<float>& x) {
  constexpr int64_t kVector = 32;
  const int64_t rows = x.rows;
  std::vector<std::array<uint16_t, 4>> knots(x.cols);
  std::vector<uint8_t> codes(x.values.size());
  std::vector<float> column(rows);
  std::vector<uint16_t> fine_codes((rows + kVector - 1) / kVector * kVector, UINT16_MAX);
  ParallelFor(x.cols, /*work=*/0, [&](int64_t col) {
    float* const values = column.data();
    for (int64_t row = 0; row < rows; ++row) values[row] = x.values[row * x.cols + col];
    std::ranges::transform(column, fine_codes.begin(),
                           [header](float value) { return header.Encode<uint16_t>(value); });
    knots[col] = KnotsOf(fine_codes, rows);
    const std::array<float, 4> from = KnotsAt(header.Expand<uint16_t>(knots[col]).data());
    std::ranges::transform(column, &codes[col * rows], [from](float value) { return CodeOfValue(value, from); });
  });
  WriteValues(out, std::span(knots));
  WriteValues(out, std::span(codes));
}

Header HeaderFor(const HostMatrix<float>& x, CompressionMethod method) {
  float least = x.values.front();
  float most = least;
  float nan_unless_finite = 0;
  const float* values = x.values.data();
#pragma omp simd reduction(min : least) reduction(max : most) reduction(+ : nan_unless_finite)
  for (size_t i = 0; i < x.values.size(); ++i) {
    least = values[i] < least ? values[i] : least;
    most = values[i] > most ? values[i] : most;
    nan_unless_finite += 0 * values[i];
  }
  if (most == least) most = static_cast<float>(least + (1.0 + std::abs(least)));
  if (!std::isfinite(most - least + nan_unless_finite)) throw Error("cannot compress values that are not finite");
  const int32_t rows = detail::NarrowSide(x.rows);
  const int32_t cols = detail::NarrowSide(x.cols);
  if (method == kTwoByteIntegers) return {-32768, 65535, rows, cols};
  if (method == kOneByteIntegers) return {0, 255, rows, cols};
  if (method == kOneByteZeroToOne) return {0, 1, rows, cols};
  return {least, most - least, rows, cols};
}

void WriteCodes(std::ostream& out, const HostMatrix<float>& x, CompressionMethod method) {
  constexpr int64_t kMostRowsForTwoBytes = 8;
  if (method == kAutomatic) method = x.rows > kMostRowsForTwoBytes ? kByQuartiles : kTwoBytes;
  const bool two_bytes = method == kTwoBytes || method == kTwoByteIntegers;
  const Header header = HeaderFor(x, method);
  out << (method == kByQuartiles ? "CM " : (two_bytes ? "CM2 " : "CM3 "));
  WriteValues(out, std::span(&header, 1));
  if (method == kByQuartiles) return WriteByQuartiles(out, header, x);
  if (two_bytes) return WriteValues<const uint16_t>(out, header.EncodeAll<uint16_t>(x.values));
  WriteValues<const uint8_t>(out, header.EncodeAll<uint8_t>(x.values));
}

}  // namespace

void Write(std::ostream& out, KaldiForm form, const Compressed& x) {
  // Kaldi reads a plain matrix wherever it reads a compressed one, and its own empty one is malformed.
  if (x.matrix.values.empty()) return Write(out, form, x.matrix);
  if (form == KaldiForm::kBinary) out << detail::kBinaryMark;
  if (form != KaldiForm::kText) return WriteCodes(out, x.matrix, x.method);
  std::stringstream codes;
  WriteCodes(codes, x.matrix, x.method);
  HostMatrix<float> expanded;
  Read(codes, expanded);
  Write(out, form, expanded);
}

HostMatrix<float> detail::ReadCompressed(std::streambuf& in, std::string_view token) {
  const auto header = ReadHeader<Header>(in);
  if (header.rows < 0 || header.cols < 0) throw Error(fmt::format("its size is {}x{}", header.rows, header.cols));
  HostMatrix<float> x{header.rows, header.cols, {}};
  const int64_t count = x.rows * x.cols;
  if (token == "CM2") {
    x.values = header.Expand<uint16_t>(ReadValues<uint16_t>(in, count, x.rows, x.cols));
  } else if (token == "CM3") {
    x.values = header.Expand<uint8_t>(ReadValues<uint8_t>(in, count, x.rows, x.cols));
  } else if (count > 0) {
    const std::vector<float> knots = header.Expand<uint16_t>(ReadValues<uint16_t>(in, kKnots * x.cols, kKnots, x.cols));
    x.values = ExpandByQuartiles(knots, ReadValues<uint8_t>(in, count, x.rows, x.cols));
  } else if (in.sgetc() == '\0') {
    ReadHeader<int32_t>(in);  // Kaldi writes four zero bytes too many after an empty one.
  }
  return x;
}

}  // namespace senone
