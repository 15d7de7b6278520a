#include "tests/cudamatrix/support/guarded-matrix.h"

#include <cmath>
#include <random>

namespace senone {
namespace {

constexpr double kGuard = 1024;

template <class T>
double Widen(T value) {
  return static_cast<ValueOf<T>>(value);
}

}  // namespace

std::vector<MatrixShape> AwkwardShapes() {
  // More rows than a grid has blocks in y.
  std::vector<MatrixShape> shapes{{66001, 1, false}, {66001, 4, true, true}, {2, 66004}, {1, 66001, false}};
  for (const auto& [rows, cols] :
       {std::pair{0, 0}, {0, 8}, {3, 0}, {1, 1}, {1, 8}, {7, 13}, {33, 40}, {130, 264}, {3, 4099}, {2, 4104}}) {
    shapes.insert(shapes.end(), {{rows, cols}, {rows, cols, false}, {rows, cols, true, true}});
  }
  return shapes;
}

double ArithmeticError(ElementType type) { return type == ElementType::kDouble ? 0x1p-52 : 0x1p-23; }

GuardedMatrix::GuardedMatrix(Device& device, ElementType type, const MatrixShape& shape, uint32_t seed)
    : first_(shape.aligned ? 16 : 17) {
  const int64_t padded = shape.aligned ? AlignedStride(shape.cols + 1) : shape.cols + 3;
  const int64_t stride = shape.contiguous && shape.cols > 0 ? shape.cols : padded;
  values_.assign(2 * first_ + shape.rows * stride, kGuard);
  memory_ = CuVector<std::byte>(device, std::ssize(values_) * SizeOf(type));
  view_ = {device, type, memory_.data() + first_ * SizeOf(type), shape.rows, shape.cols, stride};
  std::mt19937 random(seed);
  Fill([&](int64_t, int64_t) { return static_cast<double>(random()) * 0x1p-31 - 1; });
}

void GuardedMatrix::Fill(const CellFunction& value) {
  for (int64_t row = 0; row < view_.rows(); ++row) {
    for (int64_t col = 0; col < view_.cols(); ++col) values_[first_ + row * view_.stride() + col] = value(row, col);
  }
  WithAnyType(view_.type(), [&]<class T>() {
    std::vector<T> stored(values_.size());
    for (size_t i = 0; i < stored.size(); ++i) {
      stored[i] = static_cast<T>(static_cast<ValueOf<T>>(values_[i]));
      values_[i] = Widen(stored[i]);
    }
    CopyFromHost(std::as_bytes(std::span(stored)), memory_);
  });
}

testing::AssertionResult GuardedMatrix::Holds(const CellFunction& expected, double tolerance, double roundings) const {
  std::vector<double> actual;
  WithAnyType(view_.type(), [&]<class T>() {
    const VectorView<T> all(*view_.device(), reinterpret_cast<T*>(memory_.data()), std::ssize(values_));
    for (const T value : CopyToHost(all)) actual.push_back(Widen(value));
  });
  const double rounding = view_.type() == ElementType::kBf16 ? 0x1p-8 : ArithmeticError(view_.type());
  for (int64_t i = 0; i < std::ssize(actual); ++i) {
    const int64_t row = (i - first_) / view_.stride();
    const int64_t col = (i - first_) % view_.stride();
    const bool is_guard = i < first_ || row >= view_.rows() || col >= view_.cols();
    const double wanted = is_guard ? kGuard : expected(row, col);
    if (std::abs(actual[i] - wanted) <= (is_guard ? 0 : tolerance + roundings * rounding * std::abs(wanted))) continue;
    return testing::AssertionFailure() << (is_guard ? "guard " : "cell ") << row << "," << col << " of "
                                       << ShapeText(view_.rows(), view_.cols()) << " at stride " << view_.stride()
                                       << " is " << actual[i] << ", not " << wanted;
  }
  return testing::AssertionSuccess();
}

}  // namespace senone
