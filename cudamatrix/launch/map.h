#pragma once

#include <type_traits>

#include "cudamatrix/launch/dispatch.h"
#include "cudamatrix/launch/fresh.h"
#include "cudamatrix/launch/map-cpu.h"
#include "cudamatrix/launch/operands.h"
#include "cudamatrix/launch/sums.h"
#include "cudamatrix/scalar-math.h"
#ifdef __CUDACC__
#include "cudamatrix/launch/fused-product-gpu.cuh"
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

namespace detail {

template <class Operand>
constexpr bool kIsUntyped = false;
template <class T, Access kAccess, class Rule>
constexpr bool kIsUntyped<MemoryOperand<T, kAccess, Rule>> = std::is_void_v<T>;

template <class Stored, class Operand>
const Operand& Typed(const Operand& operand) {
  return operand;
}

template <class Stored, class Void, Access kAccess, class Rule>
  requires std::is_void_v<Void>
auto Typed(const MemoryOperand<Void, kAccess, Rule>& x) {
  using T = std::conditional_t<std::is_const_v<Void>, const Stored, Stored>;
  CheckElementType(x.type, ElementTypeOf<T>());
  return MemoryOperand<T, kAccess, Rule>{
      static_cast<T*>(x.data), x.stride, x.rule, x.device, x.rows, x.cols, x.type, x.label};
}

template <class Stored, class Op, class... Operands>
auto Typed(const Then<Op, Operands...>& finish) {
  return std::apply([&](const auto&... all) { return Then(finish.op, Typed<Stored>(all)...); }, finish.operands);
}

template <class First, class... Rest>
ElementType StorageType(const First& first, const Rest&... rest) {
  if constexpr (kIsUntyped<First>)
    return first.type;
  else
    return StorageType(rest...);
}

}  // namespace detail

inline namespace SENONE_LAUNCHERS {

/// Calls `op(sums, values...)` for each cell, to add to the `kSums` sums of the cell's column and segment. `finish`, a
/// Then over segments by columns, gets the totals. They are added in an order that the shape fixes.
template <class Real = float, int kSums = 1, class Op, class Finish, class... Operands>
void SumColumns(const char* name, const Domain& domain, const Op& op, const Finish& finish,
                const Operands&... operands) {
  if constexpr ((detail::kIsUntyped<Operands> || ...)) {
    WithStorage(detail::StorageType(operands...), [&]<class T>() {
      SumColumns<Real, kSums>(name, domain, op, detail::Typed<T>(finish), detail::Typed<T>(operands)...);
    });
  } else {
    (operands.Check(name, domain), ...);
    OpCost cost{name, (operands.Bytes(domain) + ...), static_cast<double>(domain.Cells()) * detail::FlopsOf<Op>()};
    if constexpr (kSums > 0) {
      const Domain totals{domain.device, domain.num_segments, domain.cols, "the sums"};
      finish.Check(name, totals);
      if (totals.Cells() == 0) return;
      cost.bytes += finish.Bytes(totals);
    } else if (domain.Cells() == 0) {
      return;
    }
    if constexpr ((detail::kIsFresh<Operands> || ...)) {
      if (const PendingProduct* product = detail::FreshOne(operands...).rule.product; product && !product->Empty()) {
        const std::string both = std::string("AddMatMat+") + name;
        return domain.device->Launch(product->Cost(both.c_str(), cost), [&] {
          SENONE_ON_GPU(name, detail::MultiplyAndSweepOnGpu<Real, kSums>(name, domain, op, finish, operands...));
        });
      }
    }
    domain.device->Launch(cost, [&] {
      if (!domain.device->properties().is_gpu)
        return detail::SweepOnCpu<Real, kSums>(name, domain, op, finish, operands...);
      SENONE_ON_GPU(name, detail::SweepOnGpu<Real, kSums>(name, domain, op, finish, operands...));
    });
  }
}

/// Calls `op(values...)` for each cell, with one value from each operand. Operands made from tensor views must share
/// an element type, bf16 or float.
template <class Op, class... Operands>
void Map(const char* name, const Domain& domain, const Op& op, const Operands&... operands) {
  SumColumns<float, 0>(name, domain, op, detail::NoFinish{}, operands...);
}

}  // namespace SENONE_LAUNCHERS
}  // namespace senone
