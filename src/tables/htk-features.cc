#include "src/tables/htk-features.h"

#include <endian.h>

#include <bit>
#include <istream>
#include <limits>
#include <ostream>
#include <vector>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "cudamatrix/io/kaldi-binary.h"

namespace senone {
namespace {

constexpr uint16_t kBaseKind = 077;
constexpr uint16_t kWaveform = 0;
constexpr uint16_t kIntegerReflection = 5;
constexpr uint16_t kDiscrete = 10;
constexpr uint16_t kCompressed = 02000;
constexpr uint16_t kWithChecksum = 010000;
/// The header counts the two rows of floats that expand a compressed file as this many rows of 16-bit integers.
constexpr int64_t kExpansionRows = 4;

/// To or from big-endian.
template <class Number>
Number Swapped(Number number) {
  if constexpr (sizeof number == 2) {
    return std::bit_cast<Number>(be16toh(std::bit_cast<uint16_t>(number)));
  } else {
    return std::bit_cast<Number>(be32toh(std::bit_cast<uint32_t>(number)));
  }
}

struct Header {
  int32_t frames;
  int32_t period;
  uint16_t frame_bytes;
  uint16_t kind;

  Header WithBytesSwapped() const { return {Swapped(frames), Swapped(period), Swapped(frame_bytes), Swapped(kind)}; }
};

template <class Number>
std::vector<Number> ReadRows(std::istream& in, int64_t rows, int64_t cols) {
  std::vector<Number> values = detail::ReadValues<Number>(*in.rdbuf(), rows * cols, rows, cols);
  for (Number& value : values) value = Swapped(value);
  return values;
}

HostMatrix<float> ReadCompressed(std::istream& in, int64_t rows, int64_t cols) {
  const std::vector<float> scales_and_offsets = ReadRows<float>(in, 2, cols);
  const std::vector<int16_t> codes = ReadRows<int16_t>(in, rows, cols);
  HostMatrix<float> x{rows, cols, {codes.begin(), codes.end()}};
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t col = 0; col < cols; ++col) {
      float& value = x.values[row * cols + col];
      value = (value + scales_and_offsets[cols + col]) / scales_and_offsets[col];
    }
  }
  return x;
}

}  // namespace

void Read(std::istream& in, HtkFeatures& x) {
  Header header = detail::ReadHeader<Header>(*in.rdbuf()).WithBytesSwapped();
  const bool compressed = (header.kind & kCompressed) != 0;
  const int value_bytes = compressed ? sizeof(int16_t) : sizeof(float);
  const int64_t rows = header.frames - (compressed ? kExpansionRows : 0);
  const int64_t cols = header.frame_bytes / value_bytes;
  const int base = header.kind & kBaseKind;
  if (rows < 0 || (cols == 0 && rows > 0) || header.frame_bytes % value_bytes != 0 || base == kWaveform ||
      base == kIntegerReflection || base == kDiscrete) {
    throw Error(fmt::format("not HTK features of floats: the header gives {} frames of {} bytes, of kind {:#o}",
                            header.frames, header.frame_bytes, header.kind));
  }
  x.frames =
      compressed ? ReadCompressed(in, rows, cols) : HostMatrix<float>{rows, cols, ReadRows<float>(in, rows, cols)};
  x.period = header.period;
  x.kind = header.kind & ~(kCompressed | kWithChecksum);
  uint16_t checksum = 0;
  if ((header.kind & kWithChecksum) != 0) in.rdbuf()->sgetn(reinterpret_cast<char*>(&checksum), sizeof checksum);
}

void Write(std::ostream& out, KaldiForm /*form*/, const HtkFeatures& x) {
  // Kaldi refuses a matrix with only one side of zero.
  const int64_t frame_bytes = x.frames.rows == 0 ? 0 : x.frames.cols * int64_t{sizeof(float)};
  if (frame_bytes > std::numeric_limits<int16_t>::max() || x.frames.rows > std::numeric_limits<int32_t>::max()) {
    throw Error(fmt::format("HTK's form cannot hold {}", ShapeText(x.frames.rows, x.frames.cols)));
  }
  const Header header =
      Header{static_cast<int32_t>(x.frames.rows), x.period, static_cast<uint16_t>(frame_bytes), x.kind}
          .WithBytesSwapped();
  std::vector<float> values = x.frames.values;
  for (float& value : values) value = Swapped(value);
  detail::WriteValues(out, std::span(&header, 1));
  detail::WriteValues(out, std::span(values));
}

}  // namespace senone
