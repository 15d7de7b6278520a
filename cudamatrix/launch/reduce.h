#pragma once

#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/launch/dispatch.h"
#include "cudamatrix/launch/reduce-cpu.h"
#include "cudamatrix/launch/sums.h"
#include "cudamatrix/ops/reductions.h"
#ifdef __CUDACC__
#include "cudamatrix/launch/reduce-gpu.cuh"
#endif

// The launchers that sum along rows, or over everything. Their functor is `op(sum, values...)` and adds one cell's term
// to `sum`. Their operands are read-only and of a known type, and their domain is a whole matrix.

namespace senone {

/// A value that a kernel leaves in the host's memory, which spares a copy.
template <class T>
class HostResult {
 public:
  explicit HostResult(Device& device) : device_(device), block_(device.StagingMemory().Allocate(sizeof(T))) {}

  VectorView<T> view() const { return {device_, reinterpret_cast<T*>(block_.get()), 1}; }
  T Await() const {
    device_.Synchronize();
    return *view().data();
  }

 private:
  Device& device_;
  MemoryPool::Block block_;
};

inline namespace SENONE_LAUNCHERS {

/// `finish`, a Then over a vector with a cell for each row, gets the totals.
template <class Real, class Op, class Finish, class... Operands>
void SumRows(const char* name, const Domain& domain, const Op& op, const Finish& finish, const Operands&... operands) {
  const Domain totals{domain.device, 1, domain.rows, "the sums"};
  if (!domain.IsPlain()) throw Error(std::string(name) + ": a sum along rows takes no mask or segments");
  (operands.Check(name, domain), ...);
  finish.Check(name, totals);
  if (domain.rows == 0) return;
  const OpCost cost{name, (operands.Bytes(domain) + ... + finish.Bytes(totals)),
                    static_cast<double>(domain.Cells()) * detail::FlopsOf<Op>()};
  domain.device->Launch(cost, [&] {
    if (!domain.device->properties().is_gpu) return detail::SumRowsOnCpu<Real>(domain, op, finish, operands...);
    SENONE_ON_GPU(name, detail::SumRowsOnGpu<Real>(name, domain, op, finish, operands...));
  });
}

/// Waits for the device, and gives the sum over all cells.
template <class Real, class Op, class... Operands>
Real MapReduce(const char* name, const Domain& domain, const Op& op, const Operands&... operands) {
  (operands.Check(name, domain), ...);
  if (domain.Cells() == 0) return 0;
  const bool flattens = domain.IsPlain() && (operands.Flattens() && ...);
  if (domain.rows > 1 && !flattens) {
    const CuVector<Real> row_sums(*domain.device, domain.rows, Contents::kUndefined);
    SumRows<Real>(name, domain, op, Into(row_sums), operands...);
    return static_cast<Real>(Sum(row_sums));
  }
  const auto as_row = [&](auto operand) {
    if constexpr (decltype(operand)::kInMemory) {
      if (flattens) operand.cols *= std::exchange(operand.rows, 1);
    }
    return operand;
  };
  const HostResult<Real> total(*domain.device);
  SumRows<Real>(name, flattens ? Domain{domain.device, 1, domain.Cells()} : domain, op, Into(total.view()),
                as_row(operands)...);
  return total.Await();
}

}  // namespace SENONE_LAUNCHERS
}  // namespace senone
