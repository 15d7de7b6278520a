#include "cudamatrix/ops/arguments.h"

#include <fmt/core.h>

#include <limits>

#include "cudamatrix/error.h"

namespace senone::detail {

ElementType CommonType(const char* operation, std::initializer_list<ConstTensorView> operands) {
  ConstTensorView first = *operands.begin();
  for (const ConstTensorView& x : operands) {
    if (x.device() == nullptr) continue;
    if (first.device() == nullptr) first = x;
    if (x.type() != first.type())
      throw Error(
          fmt::format("{}: one operand is {} and another {}", operation, NameOf(first.type()), NameOf(x.type())));
    CheckSameDevice(operation, first.device(), x.device());
  }
  return first.type();
}

ElementType CommonReal(const char* operation, std::initializer_list<ConstTensorView> operands) {
  const ElementType type = CommonType(operation, operands);
  if (type == ElementType::kBf16) throw Error(fmt::format("{}: it takes float32 or float64, not bf16", operation));
  return type;
}

int64_t VectorSize(const char* operation, const char* label, ConstTensorView x) {
  if (x.rows() > 1 && x.cols() > 1)
    throw Error(fmt::format("{}: {} is {}, which is no vector", operation, label, ShapeText(x.rows(), x.cols())));
  return x.rows() * x.cols();
}

void CheckVectorFor(const char* operation, const char* label, ConstTensorView x, int64_t size, ConstTensorView matrix) {
  if (VectorSize(operation, label, x) == size) return;
  throw Error(fmt::format("{}: {} has {} values but the {} matrix needs {}", operation, label, x.rows() * x.cols(),
                          ShapeText(matrix.rows(), matrix.cols()), size));
}

int64_t SaturatedProduct(int64_t a, int64_t b) {
  int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? std::numeric_limits<int64_t>::max() : product;
}

}  // namespace senone::detail
