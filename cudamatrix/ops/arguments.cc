#include "cudamatrix/ops/arguments.h"

#include <fmt/core.h>

#include "cudamatrix/error.h"

namespace senone::detail {

ElementType CommonType(const char* operation, std::initializer_list<ConstTensorView> operands) {
  const ConstTensorView& first = *operands.begin();
  for (const ConstTensorView& x : operands) {
    if (x.type() != first.type())
      throw Error(
          fmt::format("{}: one operand is {} and another {}", operation, NameOf(first.type()), NameOf(x.type())));
    if (x.device() != nullptr && first.device() != nullptr) CheckSameDevice(operation, first.device(), x.device());
  }
  return first.type();
}

ElementType CommonReal(const char* operation, std::initializer_list<ConstTensorView> operands) {
  const ElementType type = CommonType(operation, operands);
  if (type == ElementType::kBf16) throw Error(fmt::format("{}: it takes float32 or float64, not bf16", operation));
  return type;
}

void CheckNotInPlace(const char* operation, ConstTensorView input, ConstTensorView result) {
  if (input.data() == result.data() && input.Bytes() > 0 && result.Bytes() > 0) {
    throw Error(fmt::format("{}: the {} result is in the memory of an input", operation,
                            ShapeText(result.rows(), result.cols())));
  }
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

}  // namespace senone::detail
