#pragma once

#include <type_traits>

#include "cudamatrix/launch/map-cpu.h"
#include "cudamatrix/launch/operands.h"
#include "cudamatrix/scalar-math.h"
#ifdef __CUDACC__
#include "cudamatrix/launch/map-gpu.cuh"
#endif

// The element-wise launchers. A functor holds the formula for one cell, and `kFlops`, its arithmetic for the profile;
// the launcher holds the loops, the device, the storage type and the timing.
//
//   struct AddScaledOp {
//     static constexpr int kFlops = 2;
//     float alpha;
//     SENONE_HOST_DEVICE void operator()(float& y, float x) const { y += alpha * x; }
//   };
//   Map("AddScaled", Over(y), AddScaledOp{alpha}, InOut(y), In(x));

namespace senone {

struct AssignOp {
  static constexpr int kFlops = 0;
  template <class Real>
  SENONE_HOST_DEVICE void operator()(Real& y, Real x) const {
    y = x;
  }
};

struct MultiplyOp {
  static constexpr int kFlops = 1;
  template <class Real>
  SENONE_HOST_DEVICE void operator()(Real& y, Real a, Real b) const {
    y = a * b;
  }
};

struct AccumulateOp {
  static constexpr int kFlops = 1;
  template <class Real>
  SENONE_HOST_DEVICE void operator()(Real& sum, Real x) const {
    sum += x;
  }
};

namespace detail {

template <class Operand>
constexpr bool kIsUntyped = false;
template <class T, Access kAccess, RowRule kRule>
constexpr bool kIsUntyped<MemoryOperand<T, kAccess, kRule>> = std::is_void_v<T>;

template <class Stored, class Operand>
const Operand& Typed(const Operand& operand) {
  return operand;
}

template <class Stored, class Void, Access kAccess, RowRule kRule>
  requires std::is_void_v<Void>
auto Typed(const MemoryOperand<Void, kAccess, kRule>& x) {
  using T = std::conditional_t<std::is_const_v<Void>, const Stored, Stored>;
  CheckElementType(x.type, ElementTypeOf<T>());
  return MemoryOperand<T, kAccess, kRule>{
      static_cast<T*>(x.data), x.stride, x.spans, x.device, x.rows, x.cols, x.type, x.label};
}

template <class First, class... Rest>
ElementType StorageType(const First& first, const Rest&... rest) {
  if constexpr (kIsUntyped<First>)
    return first.type;
  else
    return StorageType(rest...);
}

/// Map and SumColumns are one sweep over the cells, with no sums or with some.
template <class Real, int kSums, class Op, class... Operands>
ColumnSums<Real, kSums> Sweep(const char* name, const Domain& domain, const Op& op, const Operands&... operands) {
  if constexpr ((kIsUntyped<Operands> || ...)) {
    return WithStorage(StorageType(operands...),
                       [&]<class T>() { return Sweep<Real, kSums>(name, domain, op, Typed<T>(operands)...); });
  } else {
    (operands.Check(name, domain), ...);
    ColumnSums<Real, kSums> sums;
    if (domain.rows == 0 || domain.cols == 0 || domain.num_segments == 0) return sums;
    const OpCost cost{name, (operands.Bytes() + ...), static_cast<double>(domain.rows * domain.cols) * Op::kFlops};
    domain.device->Launch(cost, [&] {
      if (!domain.device->properties().is_gpu) {
        sums = SweepOnCpu<Real, kSums>(domain, op, operands...);
        return;
      }
#ifdef __CUDACC__
      sums = SweepOnGpu<Real, kSums>(name, domain, op, operands...);
#else
      throw Error(std::string(name) + ": its file was compiled without nvcc, so it cannot run on the GPU");
#endif
    });
    return sums;
  }
}

}  // namespace detail

/// Calls `op(values...)` for each cell, with one value from each operand. Operands made from tensor views must share
/// an element type, bf16 or float.
template <class Op, class... Operands>
void Map(const char* name, const Domain& domain, const Op& op, const Operands&... operands) {
  detail::Sweep<float, 0>(name, domain, op, operands...);
}

/// A Map whose functor is `op(sums, values...)`, and adds to the `kSums` sums of the cell's column and segment.
/// The result is an operand for a Map over segments by columns, and lasts until the device's next SumColumns.
template <class Real = float, int kSums = 1, class Op, class... Operands>
ColumnSums<Real, kSums> SumColumns(const char* name, const Domain& domain, const Op& op, const Operands&... operands) {
  return detail::Sweep<Real, kSums>(name, domain, op, operands...);
}

}  // namespace senone
