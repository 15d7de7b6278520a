#pragma once

#include <cstdint>
#include <span>
#include <tuple>
#include <type_traits>
#include <vector>

#include "cudamatrix/launch/operands.h"

// What the summing launchers add up, and what becomes of the totals.

namespace senone {

/// `kCount` running sums. A single sum is a plain number.
template <class Real, int kCount>
struct SumArray {
  Real values[kCount];  // NOLINT(modernize-avoid-c-arrays): std::array is not device code.
  SENONE_HOST_DEVICE Real& operator[](int i) { return values[i]; }
  SENONE_HOST_DEVICE Real operator[](int i) const { return values[i]; }
};
template <class Real, int kCount>
using Sums = std::conditional_t<kCount == 1, Real, SumArray<Real, kCount>>;

template <class S>
SENONE_HOST_DEVICE decltype(auto) SumAt(S& sums, [[maybe_unused]] int i) {
  if constexpr (std::is_arithmetic_v<S>)
    return sums;
  else
    return sums[i];
}

/// A functor, `op(total, values...)`, and its operands, which have a cell for each total. It runs in the launch that
/// makes the totals, so they are never stored. Partial sums are added, unless the functor has a static
/// `Merge(sums, other)`, for which zeros must be neutral.
template <class Op, class... Operands>
struct Then {
  Op op;
  std::tuple<Operands...> operands;

  explicit Then(const Op& finish, const Operands&... all) : op(finish), operands(all...) {}

  void Check(const char* operation, const Domain& totals) const {
    std::apply([&](const auto&... all) { (all.Check(operation, totals), ...); }, operands);
  }
  double Bytes(const Domain& totals) const {
    return std::apply([&](const auto&... all) { return (all.Bytes(totals) + ...); }, operands);
  }

  template <int kSums, class Total>
  SENONE_HOST_DEVICE static void Merge(Total& sums, const Total& other) {
    if constexpr (requires { &Op::Merge; }) {
      Op::Merge(sums, other);
    } else {
      for (int i = 0; i < kSums; ++i) SumAt(sums, i) += SumAt(other, i);
    }
  }

  template <class Total>
  SENONE_HOST_DEVICE void operator()(const Total& total, int64_t row, int64_t col) const {
    Apply(total, {row, row}, col, std::index_sequence_for<Operands...>{});
  }

 private:
  template <class Total, size_t... kIndex>
  SENONE_HOST_DEVICE void Apply(const Total& total, Place place, int64_t col,
                                std::index_sequence<kIndex...> /*all*/) const {
    detail::ApplyAt(op, col, detail::OperandRow<Constant<Total>>{Constant<Total>(total)},
                    detail::OperandRow<Operands>{std::get<kIndex>(operands).Open(place)}...);
  }
};

struct StoreTotalOp {
  template <class Real>
  SENONE_HOST_DEVICE void operator()(Real total, Real& y) const {
    y = total;
  }
  template <class Real>
  SENONE_HOST_DEVICE void operator()(const SumArray<Real, 2>& totals, Real& first, Real& second) const {
    first = totals[0];
    second = totals[1];
  }
};

/// The totals go to `y`, one for each sum.
template <class... Views>
auto Into(const Views&... y) {
  return Then(StoreTotalOp{}, Out(y)...);
}

struct AccumulateOp {
  static constexpr int kFlops = 1;
  template <class Real>
  SENONE_HOST_DEVICE void operator()(Real& sum, Real x) const {
    sum += x;
  }
  template <class Real>
  SENONE_HOST_DEVICE void operator()(Real& sum, Real x, Real y) const {
    sum += x * y;
  }
};

struct AccumulateSquaresOp {
  static constexpr int kFlops = 2;
  template <class Real>
  SENONE_HOST_DEVICE void operator()(Real& sum, Real x) const {
    sum += x * x;
  }
};

namespace detail {

template <class Operand>
bool StoresBf16() {
  if constexpr (Operand::kInMemory)
    return std::is_same_v<std::remove_const_t<typename Operand::Element>, Bf16>;
  else
    return false;
}

/// Which of `candidates` a sum down columns should use. Small sums are not worth the search.
template <class Real, class... Operands>
Tuner::Choice ChooseSumShape(const char* name, const Domain& domain, std::span<const std::vector<int32_t>> candidates) {
  if (domain.Cells() < 65536) return Tuner::Choice(0);
  const ElementType precision = (StoresBf16<Operands>() || ...) ? ElementType::kBf16 : ElementTypeOf<Real>();
  return domain.device->tuner().Choose({name, precision, domain.MeanSegmentRows(), domain.cols, domain.num_segments},
                                       candidates);
}

/// Map's, which has no totals.
struct NoFinish {};

/// Sums that several threads or blocks have each made a part of, laid out as [segment][part][sum][col].
template <class Real, int kSums>
struct PartialSums {
  Real* values = nullptr;
  int64_t cols = 0;
  int64_t parts = 0;

  static PartialSums Allocate(Device& device, int64_t segments, int64_t parts, int64_t cols) {
    return {static_cast<Real*>(device.Workspace(segments * parts * kSums * cols * sizeof(Real))), cols, parts};
  }
  SENONE_HOST_DEVICE Real* Part(int64_t segment, int64_t part, int sum) const {
    return values + ((segment * parts + part) * kSums + sum) * cols;
  }
};

}  // namespace detail
}  // namespace senone
