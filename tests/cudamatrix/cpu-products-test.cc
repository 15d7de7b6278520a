#include <gtest/gtest.h>

#include <cstring>
#include <deque>
#include <random>
#include <tuple>
#include <vector>

#include "cudamatrix/cpu/parallel.h"
#include "cudamatrix/device.h"
#include "cudamatrix/shared-library.h"
#include "tests/cudamatrix/support/guarded-matrix.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

/// Random operands, and a check of the result against double precision.
struct RandomProduct {
  RandomProduct(ElementType type, ElementType result_type, MatrixShape result, int64_t k, bool transpose_a,
                bool transpose_b, double beta)
      : a(Device::Cpu(), type, Stored(result, result.rows, k, transpose_a), 1),
        b(Device::Cpu(), type, Stored(result, k, result.cols, transpose_b), 2),
        c(Device::Cpu(), result_type, result, 3),
        product{a.view(), b.view(), c.view(), transpose_a, transpose_b, 1, beta} {}

  static MatrixShape Stored(MatrixShape like, int64_t rows, int64_t cols, bool transpose) {
    return {transpose ? cols : rows, transpose ? rows : cols, like.aligned, like.contiguous};
  }

  testing::AssertionResult IsRight() const {
    const int64_t k = product.InnerDim();
    const auto transposed = [](const GuardedMatrix& x, bool transpose) {
      std::vector<double> values;
      const TensorView view = x.view();
      for (int64_t i = 0; i < (transpose ? view.cols() : view.rows()); ++i) {
        for (int64_t j = 0; j < (transpose ? view.rows() : view.cols()); ++j)
          values.push_back(transpose ? x(j, i) : x(i, j));
      }
      return values;
    };
    const std::vector<double> rows = transposed(a, product.transpose_a);
    const std::vector<double> cols = transposed(b, !product.transpose_b);
    // Far below what rounding a part of the sum to bf16 would cost.
    const double tolerance = static_cast<double>(k + 8) * ArithmeticError(ElementType::kFloat);
    return c.Holds(
        [&](int64_t row, int64_t col) {
          const double* x = &rows[row * k];
          const double* y = &cols[col * k];
          double sum = 0;
          for (int64_t i = 0; i < k; ++i) sum += x[i] * y[i];
          return product.alpha * sum + product.beta * c(row, col);
        },
        tolerance);
  }

  GuardedMatrix a;
  GuardedMatrix b;
  GuardedMatrix c;
  Product product;
};

void Multiply(const Product& product) { Device::Cpu().Multiply(product); }

TEST(CpuProductsTest, Bf16IsRightAtRandomShapesAndRepeatsItsBits) {
  std::mt19937 random(5);
  const auto flip = [&] { return random() % 2 == 0; };
  for (int trial = 0; trial < 60; ++trial) {
    // One side is long enough to be split into blocks and between threads.
    const auto side = [&](int which) { return 1 + static_cast<int64_t>(random() % (trial % 3 == which ? 5000 : 40)); };
    const MatrixShape shape{side(0), side(1), flip(), flip()};
    const int64_t k = side(2);
    const ElementType result_type = flip() ? ElementType::kBf16 : ElementType::kFloat;
    const bool transpose_a = flip();
    const bool transpose_b = flip();
    const RandomProduct first(ElementType::kBf16, result_type, shape, k, transpose_a, transpose_b, flip() ? 1 : 0);
    const GuardedMatrix again(Device::Cpu(), result_type, shape, 3);
    Product second = first.product;
    second.c = again.view();
    Multiply(first.product);
    Multiply(second);
    ASSERT_TRUE(first.IsRight()) << "trial " << trial;
    const int64_t bytes = shape.rows * second.c.stride() * SizeOf(result_type);
    ASSERT_EQ(std::memcmp(first.c.view().data(), second.c.data(), bytes), 0) << "trial " << trial;
  }
}

TEST(CpuProductsTest, Bf16IsRightWhenOperandsPassTheCaches) {
  for (const bool transpose : {false, true}) {
    for (const auto& [rows, cols, k, result_type] :
         {std::tuple{1100, 3, 4100, ElementType::kBf16}, {7, 600, 2100, ElementType::kFloat}}) {
      RandomProduct random(ElementType::kBf16, result_type, {rows, cols}, k, transpose, transpose, -0.5);
      random.product.alpha = 0.25;
      Multiply(random.product);
      EXPECT_TRUE(random.IsRight());
    }
  }
}

TEST(CpuProductsTest, ThreadsMayEachMultiply) {
  std::deque<RandomProduct> products;
  for (int i = 0; i < 16; ++i) {
    const bool narrow = i % 2 == 0 && Device::Cpu().properties().has_bf16_products;
    products.emplace_back(narrow ? ElementType::kBf16 : ElementType::kFloat, ElementType::kFloat,
                          MatrixShape{130, 70, true, i % 4 < 2}, 64, false, i % 8 < 4, 0);
  }
  ParallelFor(std::ssize(products), INT32_MAX, [&](int64_t i) { Multiply(products[i].product); });
  for (const RandomProduct& product : products) EXPECT_TRUE(product.IsRight());
}

TEST(SharedLibraryTest, TellsAMissingFileFromOneThatIsNotLoaded) {
  EXPECT_TRUE(SharedLibrary::Exists("libresolv.so.2"));
  EXPECT_FALSE(SharedLibrary::Exists("libabsent.so.1"));
  EXPECT_THAT([] { SharedLibrary("libabsent.so.1", "install it"); }, ThrowsError("libabsent.so.1", "install it"));
}

}  // namespace
}  // namespace senone
