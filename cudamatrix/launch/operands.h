#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "cudamatrix/launch/domain.h"
#include "cudamatrix/launch/row-rules.h"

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

template <class T>
struct MemoryRow {
  T* data;
  SENONE_HOST_DEVICE ValueOf<T> Get(int64_t col) const { return static_cast<ValueOf<T>>(data[col]); }
};

/// T is void for a tensor view, until Map learns its type. The rule is one of those in row-rules.h.
template <class T, Access kAccessKind, class Rule>
struct MemoryOperand {
  static constexpr bool kInMemory = true;
  static constexpr Access kAccess = kAccessKind;
  static constexpr bool kVariesByRow = Rule::kVariesByRow;
  static constexpr bool kCrossesRows = false;
  static constexpr bool kReads = kAccess == Access::kRead || kAccess == Access::kUpdate;
  static constexpr bool kWrites = kAccess == Access::kWrite || kAccess == Access::kUpdate;
  using Element = T;

  T* data;
  int64_t stride;
  Rule rule;
  // The rest is for the host.
  Device* device;
  int64_t rows;
  int64_t cols;
  ElementType type;
  const char* label;

  SENONE_HOST_DEVICE MemoryRow<T> Open(Place place) const { return {data + rule.Offset(place, stride)}; }

  void Check(const char* operation, const Domain& domain) const {
    if (!rule.Fits(rows, cols, domain))
      ThrowMisfit(operation, label, rows, cols, domain.label, domain.rows, domain.cols);
    if (rows * cols > 0) CheckSameDevice(operation, device, domain.device);
  }

  /// The traffic that one pass over it cannot avoid.
  double Bytes(const Domain& domain) const {
    return static_cast<double>(kVariesByRow ? domain.Cells() : domain.num_segments * domain.cols) * sizeof(T) *
           (int{kReads} + int{kWrites});
  }

  /// Whether its cells may as well be taken for one long row.
  bool Flattens() const { return std::is_same_v<Rule, SameRow> && (rows == 1 || stride == cols); }
};

struct ComputedOperand {
  static constexpr bool kInMemory = false;
  static constexpr bool kVariesByRow = true;
  /// Whether a row of it is a column in memory, so that the launcher should work in tall, narrow tiles.
  static constexpr bool kCrossesRows = false;

  void Check(const char* /*operation*/, const Domain& /*domain*/) const {}
  static double Bytes(const Domain& /*domain*/) { return 0; }
  static bool Flattens() { return false; }
};

/// A computed operand whose Get reads memory. A GPU thread gets the values of several rows before it stores any result,
/// so that the loads overlap.
struct GatheredOperand : ComputedOperand {};

namespace detail {

template <Access kAccess, class View, class Rule>
auto MakeOperand(const View& view, const Rule& rule, const char* label) {
  using Stored = std::remove_pointer_t<decltype(view.data())>;
  static_assert(kAccess == Access::kRead || !std::is_const_v<Stored>, "a read-only view cannot be an output");
  using T = std::conditional_t<kAccess == Access::kRead, const Stored, Stored>;
  return MemoryOperand<T, kAccess, Rule>{
      view.data(), view.stride(), rule, view.device(), view.rows(), view.cols(), ConstTensorView(view).type(), label};
}

}  // namespace detail

/// The functor gets the cell's value.
template <class View>
auto In(const View& view, const char* label = "an input") {
  return detail::MakeOperand<Access::kRead>(view, SameRow{}, label);
}

/// The functor sets the cell, through a reference. It may be the same memory as an input.
template <class View>
auto Out(const View& view, const char* label = "an output") {
  return detail::MakeOperand<Access::kWrite>(view, SameRow{}, label);
}

/// The functor reads and changes the cell, through a reference.
template <class View>
auto InOut(const View& view, const char* label = "an output") {
  return detail::MakeOperand<Access::kUpdate>(view, SameRow{}, label);
}

/// Its padding rows become zero and the others are not touched.
template <class View>
auto PaddingOf(const View& view) {
  return detail::MakeOperand<Access::kClearPadding>(view, SameRow{}, "the padded matrix");
}

/// A vector with one value for each column.
template <class View>
auto PerColumn(const View& view, const char* label = "a per-column input") {
  return detail::MakeOperand<Access::kRead>(view, OnlyRow{}, label);
}

/// A matrix with one row for each segment.
template <class View>
auto PerSegment(const View& view, const char* label = "a per-segment input") {
  return detail::MakeOperand<Access::kRead>(view, SegmentRow{}, label);
}

/// The row of `view` at which `spans[segment]` begins.
template <class View>
auto FirstRowOf(const View& view, const RowSpan* spans) {
  return detail::MakeOperand<Access::kRead>(view, FirstRowOfSpan{spans}, "an input");
}

/// An operand whose rows are found by another rule: `By(IndexedRow{indices}, In(x))`.
template <class Rule, class T, Access kAccess>
auto By(const Rule& rule, const MemoryOperand<T, kAccess, SameRow>& x) {
  return MemoryOperand<T, kAccess, Rule>{x.data, x.stride, rule, x.device, x.rows, x.cols, x.type, x.label};
}

/// The same value everywhere. As an output, it discards what the functor writes.
template <class T>
struct Constant : ComputedOperand {
  static constexpr bool kVariesByRow = false;
  T value;

  SENONE_HOST_DEVICE explicit Constant(const T& constant) : value(constant) {}
  SENONE_HOST_DEVICE Constant Open(Place /*place*/) const { return *this; }
  SENONE_HOST_DEVICE T Get(int64_t /*col*/) const { return value; }
  static bool Flattens() { return true; }
};

/// One value, of any type, that is on the device and so can change between replays of a graph.
template <class T>
struct Scalar : ComputedOperand {
  static constexpr bool kVariesByRow = false;
  const T* value;

  explicit Scalar(const T* on_device) : value(on_device) {}
  SENONE_HOST_DEVICE Constant<T> Open(Place /*place*/) const { return Constant<T>(*value); }
  static bool Flattens() { return true; }
};

/// One value on the device, of any type, for each row.
template <class T>
struct PerRow : ComputedOperand {
  const T* values;
  int64_t segment_stride;

  /// In a repeated domain, each segment's values start `stride` after those of the one before.
  explicit PerRow(const T* on_device, int64_t stride = 0) : values(on_device), segment_stride(stride) {}
  SENONE_HOST_DEVICE Constant<T> Open(Place place) const {
    return Constant<T>(values[place.segment * segment_stride + place.row]);
  }
};

/// Values `step` apart.
template <class T>
struct StridedRow {
  const T* data;
  int64_t step;
  SENONE_HOST_DEVICE ValueOf<T> Get(int64_t col) const { return static_cast<ValueOf<T>>(data[col * step]); }
};

/// Cell (r, c) is the view's cell (c, r).
template <class T>
struct Transposed : ComputedOperand {
  static constexpr bool kCrossesRows = true;
  const T* data;
  int64_t stride;
  Domain shape;

  explicit Transposed(const MatrixView<const T>& view, const char* label = "a transposed input")
      : data(view.data()), stride(view.stride()), shape{view.device(), view.cols(), view.rows(), label} {}
  SENONE_HOST_DEVICE StridedRow<T> Open(Place place) const { return {data + place.row, stride}; }

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): the base holds defaults, and nothing is virtual.
  void Check(const char* operation, const Domain& domain) const {
    if (shape.rows != domain.rows || shape.cols != domain.cols) {
      ThrowMisfit(operation, shape.label, shape.rows, shape.cols, domain.label, domain.rows, domain.cols);
    }
    if (shape.Cells() > 0) CheckSameDevice(operation, shape.device, domain.device);
  }
  static double Bytes(const Domain& domain) { return static_cast<double>(domain.Cells()) * sizeof(T); }
};

namespace detail {

/// One open row of an operand, a cell at a time. For a read-only row, Put and Clear do nothing.
template <class Operand>
struct OperandRow {
  decltype(std::declval<Operand>().Open({})) row;

  SENONE_HOST_DEVICE auto Get(int64_t col) const {
    if constexpr (!Operand::kInMemory)
      return row.Get(col);
    else
      return Operand::kReads ? row.Get(col) : ValueOf<typename Operand::Element>{};
  }

  template <class Value>
  SENONE_HOST_DEVICE void Put([[maybe_unused]] int64_t col, [[maybe_unused]] const Value& value) const {
    if constexpr (Operand::kInMemory) {
      if constexpr (Operand::kWrites) row.data[col] = static_cast<typename Operand::Element>(value);
    }
  }

  void Clear([[maybe_unused]] int64_t begin, [[maybe_unused]] int64_t end) const {
    if constexpr (Operand::kInMemory) {
      if constexpr (Operand::kAccess != Access::kRead)
        std::fill(row.data + begin, row.data + end, typename Operand::Element{});
    }
  }
};

// A function of its own, since locals declared inside a simd loop are turned into arrays and not kept in registers.
template <class Op, class... Rows>
SENONE_HOST_DEVICE void ApplyAt(const Op& op, int64_t col, const Rows&... rows) {
  [&](auto... values) {
    op(values...);
    (rows.Put(col, values), ...);
  }(rows.Get(col)...);
}

}  // namespace detail
}  // namespace senone
