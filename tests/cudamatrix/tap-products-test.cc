#include "cudamatrix/ops/tap-products.h"

#include <set>

#include "tests/cudamatrix/support/guarded-matrix.h"
#include "tests/support/device-test.h"

namespace senone {
namespace {

class TapProductsTest : public DeviceTest {
 protected:
  static constexpr int kTaps = 2;

  void SetUp() override {
    DeviceTest::SetUp();
    if (!IsSkipped() && !HasFailure() && !device().properties().fuses_products) GTEST_SKIP() << "it needs Hopper";
  }

  /// With a tile for each processor, the widest that fits is the best.
  int64_t ManyRows() const { return int64_t{128} * device().properties().processors - 8; }

  /// Gives the tiles' width.
  int CheckSum(int64_t rows, int64_t cols, int64_t inner, bool transpose, double beta) const {
    const GuardedMatrix x(device(), type(), {rows + kTaps - 1, inner}, 1);
    const GuardedMatrix w(device(), type(),
                          transpose ? MatrixShape{cols, kTaps * inner} : MatrixShape{kTaps * inner, cols}, 2);
    const GuardedMatrix y(device(), type(), {rows, cols}, 3);
    std::vector<Product> terms;
    for (int tap = 0; tap < kTaps; ++tap) {
      const TensorView own = transpose ? w.view().ColRange(tap * inner, inner) : w.view().RowRange(tap * inner, inner);
      terms.push_back({x.view().RowRange(tap, rows), own, y.view(), false, transpose, 1, tap == 0 ? beta : 1});
    }
    AddUpProducts("sum", terms, y.view());
    const auto expected = [&](int64_t row, int64_t col) {
      double sum = beta * y(row, col);
      for (int64_t k = 0; k < kTaps * inner; ++k)
        sum += x(row + k / inner, k % inner) * (transpose ? w(col, k) : w(k, col));
      return sum;
    };
    EXPECT_TRUE(y.Holds(expected, 1e-4)) << ShapeText(rows, cols) << " of " << inner;
    return ChooseWideTiles(device(), rows, cols, 1, StepsOf(terms), /*may_split=*/false).tile.cols;
  }

  void CheckSideBySide(int64_t rows, int64_t cols, int64_t frames) const {
    const GuardedMatrix dy(device(), type(), {frames, rows}, 1);
    const GuardedMatrix x(device(), type(), {frames + kTaps - 1, cols}, 2);
    const GuardedMatrix whole(device(), ElementType::kFloat, {rows, kTaps * cols, true, true}, 3);
    std::vector<Product> terms;
    for (int tap = 0; tap < kTaps; ++tap)
      terms.push_back(
          {dy.view(), x.view().RowRange(tap, frames), whole.view().ColRange(tap * cols, cols), true, false, 1, 0});
    SetProductsSideBySide("gradient", terms, whole.view().As<float>());
    const auto expected = [&](int64_t row, int64_t col) {
      double sum = 0;
      for (int64_t frame = 0; frame < frames; ++frame) sum += dy(frame, row) * x(frame + col / cols, col % cols);
      return sum;
    };
    EXPECT_TRUE(whole.Holds(expected, 1e-3)) << ShapeText(rows, cols) << " over " << frames;
  }
};
INSTANTIATE_TEST_SUITE_P(, TapProductsTest, testing::Values(TestTarget{"cuda", ElementType::kBf16}),
                         testing::PrintToStringParamName());

TEST_P(TapProductsTest, AddUpInTilesOfEveryWidth) {
  std::set<int> widths;
  for (const int width : kTileWidths)
    widths.insert(CheckSum(ManyRows(), width - 8, 8, width % 64 == 0, width == 160 ? 0.5 : 0));
  EXPECT_EQ(widths.size(), kTileWidths.size());
  for (const int64_t rows : {1, 65, 300}) {
    for (const bool transpose : {false, true}) CheckSum(rows, 136, 392, transpose, transpose ? -1 : 0);
  }
}

TEST_P(TapProductsTest, GoSideBySideWhicheverSideIsNarrow) {
  for (const int width : kTileWidths) {
    CheckSideBySide(ManyRows() / 16 * 8, width - 8, 5);
    CheckSideBySide(width - 8, ManyRows() / 16 * 8, 5);
  }
}

TEST_P(TapProductsTest, ShareManyFramesAmongBlocks) {
  CheckSideBySide(3, 8, 40001);
  CheckSideBySide(72, 40, 3000);
}

}  // namespace
}  // namespace senone
