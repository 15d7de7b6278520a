#include "cudamatrix/solver.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "cudamatrix/error.h"

namespace senone {

OpCost SolverCost(const char* name, ConstTensorView a, double cubes) {
  const auto side = static_cast<double>(a.rows());
  return {name, static_cast<double>(a.Bytes()), cubes * side * side * side};
}

OpCost SymmetricProductCost(const char* name, ConstTensorView x, ConstTensorView c) {
  return {name, static_cast<double>(x.Bytes()) + static_cast<double>(c.Bytes()) / 2,
          static_cast<double>(x.rows() * x.cols()) * static_cast<double>(c.rows())};
}

void CheckBlasOperand(const char* name, ConstTensorView x) {
  if (std::max({x.rows(), x.cols(), x.stride()}) > std::numeric_limits<int32_t>::max()) {
    throw Error(fmt::format("{}: a side of {} is past 2^31", name, ShapeText(x.rows(), x.cols())));
  }
  if (x.stride() < x.cols()) {
    throw Error(fmt::format("{}: rows of {} overlap at a stride of {}", name, x.cols(), x.stride()));
  }
}

}  // namespace senone
