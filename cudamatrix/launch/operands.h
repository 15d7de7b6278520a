#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

#include "cudamatrix/error.h"
#include "cudamatrix/launch/domain.h"

// An operand tells Map where one argument of a functor comes from and goes to. `Open(place)` gives one row of it, and
// that row's `Get(col)` gives a value. Operands in memory let the launcher widen their loads and stores; any other
// source of values derives from ComputedOperand.

namespace senone {

enum class Access : uint8_t {
  kRead,
  kWrite,
  kUpdate,
  kClearPadding,  ///< Only padding rows are written.
};

/// Which row of memory goes with a place.
enum class RowRule : uint8_t { kSameRow, kOnlyRow, kSegmentRow, kFirstRowOfSpan };

template <class T>
struct MemoryRow {
  T* data;
  SENONE_HOST_DEVICE ValueOf<T> Get(int64_t col) const { return static_cast<ValueOf<T>>(data[col]); }
};

/// T is void for a tensor view, until Map learns its type.
template <class T, Access kAccessKind, RowRule kRule>
struct MemoryOperand {
  static constexpr bool kInMemory = true;
  static constexpr Access kAccess = kAccessKind;
  static constexpr bool kVariesByRow = kRule == RowRule::kSameRow;
  static constexpr bool kReads = kAccess == Access::kRead || kAccess == Access::kUpdate;
  static constexpr bool kWrites = kAccess == Access::kWrite || kAccess == Access::kUpdate;
  using Element = T;

  T* data;
  int64_t stride;
  const RowSpan* spans;
  // The rest is for checks on the host.
  Device* device;
  int64_t rows;
  int64_t cols;
  ElementType type;
  const char* label;

  SENONE_HOST_DEVICE MemoryRow<T> Open(Place place) const {
    if constexpr (kRule == RowRule::kSameRow)
      return {data + place.row * stride};
    else if constexpr (kRule == RowRule::kSegmentRow)
      return {data + place.segment * stride};
    else if constexpr (kRule == RowRule::kFirstRowOfSpan)
      return {data + spans[place.segment].begin * stride};
    else
      return {data};
  }

  void Check(const char* operation, const Domain& domain) const {
    int64_t expected_rows = domain.rows;
    if (kRule == RowRule::kOnlyRow) expected_rows = 1;
    if (kRule == RowRule::kSegmentRow) expected_rows = domain.num_segments;
    if (kRule == RowRule::kFirstRowOfSpan) expected_rows = rows;
    if (rows != expected_rows || cols != domain.cols) {
      throw Error(std::string(operation) + ": " + label + " is " + ShapeText(rows, cols) + " but " + domain.label +
                  " is " + ShapeText(domain.rows, domain.cols));
    }
    CheckSameDevice(operation, device, domain.device);
  }

  /// The traffic that one pass over it cannot avoid.
  double Bytes() const {
    return kRule == RowRule::kFirstRowOfSpan
               ? 0
               : static_cast<double>(rows * cols) * sizeof(T) * (int{kReads} + int{kWrites});
  }
};

struct ComputedOperand {
  static constexpr bool kInMemory = false;
  static constexpr bool kVariesByRow = true;
  /// Whether a GPU thread should take one column and not several, because each value is costly to get.
  static constexpr bool kNarrow = false;

  void Check(const char* /*operation*/, const Domain& /*domain*/) const {}
  static double Bytes() { return 0; }
};

namespace detail {

template <Access kAccess, RowRule kRule, class View>
auto MakeOperand(const View& view, const char* label, const RowSpan* spans = nullptr) {
  using Stored = std::remove_pointer_t<decltype(view.data())>;
  static_assert(kAccess == Access::kRead || !std::is_const_v<Stored>, "a read-only view cannot be an output");
  using T = std::conditional_t<kAccess == Access::kRead, const Stored, Stored>;
  return MemoryOperand<T, kAccess, kRule>{
      view.data(), view.stride(), spans, view.device(), view.rows(), view.cols(), ConstTensorView(view).type(), label};
}

}  // namespace detail

/// The functor gets the cell's value.
template <class View>
auto In(const View& view, const char* label = "an input") {
  return detail::MakeOperand<Access::kRead, RowRule::kSameRow>(view, label);
}

/// The functor sets the cell, through a reference. It may be the same memory as an input.
template <class View>
auto Out(const View& view, const char* label = "an output") {
  return detail::MakeOperand<Access::kWrite, RowRule::kSameRow>(view, label);
}

/// The functor reads and changes the cell, through a reference.
template <class View>
auto InOut(const View& view, const char* label = "an output") {
  return detail::MakeOperand<Access::kUpdate, RowRule::kSameRow>(view, label);
}

/// Its padding rows become zero and the others are not touched.
template <class View>
auto PaddingOf(const View& view) {
  return detail::MakeOperand<Access::kClearPadding, RowRule::kSameRow>(view, "the padded matrix");
}

/// A vector with one value for each column.
template <class View>
auto PerColumn(const View& view, const char* label = "a per-column input") {
  return detail::MakeOperand<Access::kRead, RowRule::kOnlyRow>(view, label);
}

/// A matrix with one row for each segment.
template <class View>
auto PerSegment(const View& view, const char* label = "a per-segment input") {
  return detail::MakeOperand<Access::kRead, RowRule::kSegmentRow>(view, label);
}

/// The row of `view` at which `spans[segment]` begins.
template <class View>
auto FirstRowOf(const View& view, const RowSpan* spans) {
  return detail::MakeOperand<Access::kRead, RowRule::kFirstRowOfSpan>(view, "an input", spans);
}

/// The same value everywhere. As an output, it discards what the functor writes.
template <class T>
struct Constant : ComputedOperand {
  static constexpr bool kVariesByRow = false;
  T value;

  SENONE_HOST_DEVICE explicit Constant(const T& constant) : value(constant) {}
  SENONE_HOST_DEVICE Constant Open(Place /*place*/) const { return *this; }
  SENONE_HOST_DEVICE T Get(int64_t /*col*/) const { return value; }
};

/// One value, of any type, that is on the device and so can change between replays of a graph.
template <class T>
struct Scalar : ComputedOperand {
  static constexpr bool kVariesByRow = false;
  const T* value;

  explicit Scalar(const T* on_device) : value(on_device) {}
  SENONE_HOST_DEVICE Constant<T> Open(Place /*place*/) const { return Constant<T>(*value); }
};

/// One value on the device, of any type, for each row.
template <class T>
struct PerRow : ComputedOperand {
  const T* values;

  explicit PerRow(const T* on_device) : values(on_device) {}
  SENONE_HOST_DEVICE Constant<T> Open(Place place) const { return Constant<T>(values[place.row]); }
};

/// The `kCount` running sums of one column. A single sum is a plain number.
template <class Real, int kCount>
struct SumArray {
  Real values[kCount];  // NOLINT(modernize-avoid-c-arrays): std::array is not device code.
  SENONE_HOST_DEVICE Real& operator[](int i) { return values[i]; }
  SENONE_HOST_DEVICE Real operator[](int i) const { return values[i]; }
};
template <class Real, int kCount>
using Sums = std::conditional_t<kCount == 1, Real, SumArray<Real, kCount>>;

template <class S>
SENONE_HOST_DEVICE auto& SumAt(S& sums, [[maybe_unused]] int i) {
  if constexpr (std::is_arithmetic_v<S>)
    return sums;
  else
    return sums[i];
}

/// What SumColumns gives: an operand with a row for each segment. It holds partial sums, [segment][part][sum][col],
/// and adds them up in a fixed order as they are read.
template <class Real, int kCount>
struct ColumnSums : ComputedOperand {
  static constexpr bool kNarrow = true;
  Real* partials = nullptr;
  int64_t cols = 0;
  int parts = 0;

  static ColumnSums Allocate(const Domain& domain, int64_t parts) {
    void* memory = domain.device->Workspace(domain.num_segments * parts * kCount * domain.cols * sizeof(Real));
    return {{}, static_cast<Real*>(memory), domain.cols, static_cast<int>(parts)};
  }

  SENONE_HOST_DEVICE Real* Part(int64_t segment, int64_t part, int sum) const {
    return partials + ((segment * parts + part) * kCount + sum) * cols;
  }
  SENONE_HOST_DEVICE ColumnSums Open(Place place) const { return {{}, Part(place.row, 0, 0), cols, parts}; }
  SENONE_HOST_DEVICE Sums<Real, kCount> Get(int64_t col) const {
    Sums<Real, kCount> total{};
#ifdef __CUDA_ARCH__
#pragma unroll 16  // The loads are independent, and their latency is nearly all of the cost.
#endif
    for (int part = 0; part < parts; ++part) {
      for (int sum = 0; sum < kCount; ++sum) SumAt(total, sum) += Part(0, part, sum)[col];
    }
    return total;
  }
};

}  // namespace senone
