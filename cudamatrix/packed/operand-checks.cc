#include "cudamatrix/packed/operand-checks.h"

#include <fmt/core.h>

#include "cudamatrix/error.h"

namespace senone {

void OperandChecks::View(const char* label, ConstTensorView x, bool fits, bool may_widen) const {
  if (x.device() == nullptr && rows_ == 0) return;  // A view that was never given memory is empty in every way.
  Shape(label, x.rows(), x.cols(), fits);
  CheckSameDevice(operation_, x.device(), device_);
  if (x.type() == type_ || (may_widen && x.type() == ElementType::kFloat)) return;
  throw Error(fmt::format("{}: {} is {} but {} is {}", operation_, label, NameOf(x.type()), label_, NameOf(type_)));
}

void OperandChecks::Shape(const char* label, int64_t rows, int64_t cols, bool fits) const {
  if (!fits) ThrowMisfit(operation_, label, rows, cols, label_, rows_, rows_);
}

}  // namespace senone
