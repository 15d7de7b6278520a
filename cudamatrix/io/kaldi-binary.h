#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <ostream>
#include <span>
#include <streambuf>
#include <string>
#include <string_view>
#include <vector>

#include "cudamatrix/error.h"
#include "cudamatrix/io/kaldi-io.h"

// What the reader and the writer both know of the binary form.

namespace senone::detail {

static_assert(std::endian::native == std::endian::little, "numbers are read and written as they lie in memory");

inline constexpr std::string_view kBinaryMark{"\0B", 2};

/// The word that an object starts with, such as "FM" for a float matrix.
inline std::string BinaryToken(KaldiObject object, ElementType type) {
  return {type == ElementType::kDouble ? 'D' : 'F', "VMP"[static_cast<int>(object)]};
}

inline int32_t NarrowSide(int64_t side) {
  if (side <= std::numeric_limits<int32_t>::max()) return static_cast<int32_t>(side);
  throw Error(fmt::format("Write: Kaldi's binary form cannot hold a side of {}", side));
}

template <class Header>
Header ReadHeader(std::streambuf& in) {
  Header header{};
  const std::streamsize got = in.sgetn(reinterpret_cast<char*>(&header), sizeof header);
  if (got == sizeof header) return header;
  throw Error(fmt::format("the input ends after {} of the {} bytes of the header", got, sizeof header));
}

/// Fewer than `count` if the input ends. Memory grows with the values that arrive, because a damaged header may promise
/// any number.
template <class Value>
std::vector<Value> ReadAtMost(std::streambuf& in, int64_t count) {
  constexpr int64_t kChunk = 1 << 16;
  constexpr int64_t kTrusted = 1 << 22;
  constexpr auto kBytes = static_cast<int64_t>(sizeof(Value));
  std::vector<Value> values;
  values.reserve(std::min(count, kTrusted));
  for (int64_t done = 0; done < count && done == std::ssize(values); done += kChunk) {
    const int64_t wanted = std::min(count - done, kChunk);
    // A file knows how much of it is left, which saves growing step by step.
    if (done == kTrusted) values.reserve(std::min(count, done + std::max<int64_t>(in.in_avail(), 0) / kBytes));
    values.resize(done + wanted);
    values.resize(done + in.sgetn(reinterpret_cast<char*>(values.data() + done), wanted * kBytes) / kBytes);
  }
  return values;
}

/// The sides are for the message.
template <class Value>
std::vector<Value> ReadValues(std::streambuf& in, int64_t count, int64_t rows, int64_t cols) {
  std::vector<Value> values = ReadAtMost<Value>(in, count);
  if (std::ssize(values) == count) return values;
  throw Error(
      fmt::format("the input ends after {} of the {} values of {}", values.size(), count, ShapeText(rows, cols)));
}

template <class Value>
void WriteValues(std::ostream& out, std::span<Value> values) {
  if (out.write(reinterpret_cast<const char*>(values.data()), static_cast<std::streamsize>(values.size_bytes())))
    return;
  throw Error(fmt::format("Write: the stream did not take all of {} values", values.size()));
}

}  // namespace senone::detail
