#include "src/tables/range.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/io/text.h"

namespace senone {
namespace {

constexpr int64_t kMostOvershootRows = 3;

struct Interval {
  int64_t begin;
  int64_t end;
};

/// Empty if `text` is malformed or does not fit in `size`.
std::optional<Interval> ParseInterval(std::string_view text, int64_t size, int64_t overshoot) {
  if (text == ":") return Interval{0, size};
  const size_t colon = text.find(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const auto first = ParseNumber<int64_t>(Trim(text.substr(0, colon)));
  const auto last = ParseNumber<int64_t>(Trim(text.substr(colon + 1)));
  if (!first || !last || *first < 0 || *first > *last || *first >= size || *last >= size + overshoot) return {};
  return Interval{*first, std::min(*last + 1, size)};
}

}  // namespace

std::string_view TakeRange(std::string_view& location) {
  const size_t open = location.ends_with(']') ? location.rfind('[') : std::string_view::npos;
  if (open == std::string_view::npos) return {};
  return std::exchange(location, location.substr(0, open)).substr(open);
}

HostMatrix<float> CopyRange(std::string_view range, const HostMatrix<float>& x) {
  const std::string_view sides = range.substr(1, range.size() - 2);
  const size_t comma = sides.find(',');
  const auto rows = ParseInterval(sides.substr(0, comma), x.rows, kMostOvershootRows);
  const auto cols = ParseInterval(comma == std::string_view::npos ? ":" : sides.substr(comma + 1), x.cols, 0);
  if (!rows || !cols) {
    throw Error(fmt::format("{} is not a range of {}; write [FIRST:LAST] or [FIRST:LAST,FIRST:LAST], counting from 0",
                            range, ShapeText(x.rows, x.cols)));
  }
  HostMatrix<float> part{rows->end - rows->begin, cols->end - cols->begin, {}};
  part.values.reserve(part.rows * part.cols);
  for (int64_t row = rows->begin; row < rows->end; ++row) {
    const auto start = x.values.begin() + row * x.cols;
    part.values.insert(part.values.end(), start + cols->begin, start + cols->end);
  }
  return part;
}

std::vector<float> CopyRange(std::string_view range, const std::vector<float>& x) {
  return CopyRange(range, HostMatrix<float>{std::ssize(x), 1, x}).values;
}

}  // namespace senone
