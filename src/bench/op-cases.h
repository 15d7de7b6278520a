#pragma once

#include <functional>
#include <span>
#include <vector>

#include "cudamatrix/device.h"

// What `senone bench ops` times. bench/compare_ops.py holds PyTorch's side of each case.

namespace senone {

struct BenchShape {
  const char* name;
  int64_t rows;
  int64_t cols;
};

struct OpCase {
  const char* name;
  /// The least that it must move, in values, and compute.
  double values;
  double flops;
  std::function<void()> run;
};

/// Operations that share operands, and the shapes that suit them.
struct OpFamily {
  std::vector<BenchShape> shapes;
  /// Makes random operands, and calls `use` with each case.
  void (*for_each_case)(Device& device, const BenchShape& shape, const std::function<void(const OpCase&)>& use);
};

/// For float or double.
std::vector<OpFamily> OpFamilies(ElementType type);

}  // namespace senone
