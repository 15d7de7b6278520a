// The pool, the matrices made from it, their views, and copies between them.

#include <numeric>

#include "cudamatrix/cu-matrix.h"
#include "tests/support/device-test.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

using testing::Each;
using testing::ElementsAre;

SENONE_DEVICE_SUITE(MatrixTest);

std::vector<float> Counting(size_t count) {
  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

TEST_P(MatrixTest, StartsAtZeroInMemoryThatWasUsed) {
  {
    const CuMatrix<float> used(device(), 5, 3, Counting(15));
  }
  EXPECT_THAT(CopyToHost(CuMatrix<float>(device(), 5, 3)), Each(0));
}

TEST_P(MatrixTest, ResizesToZerosAndKeepsItsValuesIfItCannot) {
  CuVector<double> x(device(), std::vector<double>{1, 2});
  EXPECT_THAT([&] { x.Resize(int64_t{1} << 50U); }, ThrowsError("1x1125899906842624", "out of memory"));
  EXPECT_EQ(CopyToHost(x), (std::vector<double>{1, 2}));
  x.Resize(3);
  EXPECT_EQ(CopyToHost(x), std::vector<double>(3));
  CuMatrix<float> m(device(), 1, 2, std::vector<float>{1, 2});
  m.Resize(2, 3);
  EXPECT_EQ(CopyToHost(m.Col(2)), std::vector<float>(2));
  EXPECT_THAT([] { CuVector<float>().Resize(1); }, ThrowsError("Resize", "device"));
}

TEST_P(MatrixTest, MovesItsMemory) {
  CuVector<float> first(device(), Counting(3));
  const CuVector<float> second = std::move(first);
  first = CuVector<float>(device(), 3);
  EXPECT_THAT(CopyToHost(second), ElementsAre(0, 1, 2));
}

TEST_P(MatrixTest, ViewsPickRowsAndColumns) {
  const CuMatrix<float> m(device(), 5, 3, Counting(15));
  EXPECT_THAT(CopyToHost(m.RowRange(1, 2).ColRange(1, 2)), ElementsAre(4, 5, 7, 8));
  EXPECT_THAT(CopyToHost(m.RowRange(5, 0)), ElementsAre());
  EXPECT_THAT(CopyToHost(TensorView(m).RowRange(0, 3, 2).ColRange(2, 1).As<float>()), ElementsAre(2, 8, 14));
  EXPECT_THAT(CopyToHost(CuVector<float>(device(), Counting(5)).Range(3, 2)), ElementsAre(3, 4));
}

TEST_P(MatrixTest, CopiesBetweenStridesInEveryDirection) {
  for (Device* source : {&Device::Cpu(), &device()}) {
    for (Device* target : {&Device::Cpu(), &device()}) {
      const CuMatrix<float> from(*source, 3, 9, Counting(27));
      const CuMatrix<float> to(*target, 3, 4);
      Copy(from.RowRange(1, 2).ColRange(7, 2), to.RowRange(0, 2).ColRange(1, 2));
      EXPECT_THAT(CopyToHost(to), ElementsAre(0, 16, 17, 0, 0, 25, 26, 0, 0, 0, 0, 0));
    }
  }
}

TEST_P(MatrixTest, CopiesEmptyTallAndContiguousMatrices) {
  for (const auto& [rows, cols] : {std::pair{0, 0}, {4, 0}, {0, 4}, {66001, 1}, {9, 16}}) {
    const std::vector<float> values = Counting(rows * cols);
    const CuMatrix<float> copy(device(), rows, cols);
    Copy(CuMatrix<float>(device(), rows, cols, values), copy);
    EXPECT_EQ(CopyToHost(copy), values);
  }
}

TEST_P(MatrixTest, QueuedCopyHasArrivedAtTheEventAfterIt) {
  const CuVector<float> values(device(), Counting(3));
  const MemoryPool::Block staging = device().StagingMemory().Allocate(3 * sizeof(float));
  const VectorView on_host(Device::Cpu(), reinterpret_cast<float*>(staging.get()), 3);
  Copy(values, on_host, CopyMode::kQueued);
  const auto copied = device().NewEvent();
  copied->Record();
  copied->Wait();
  EXPECT_THAT(CopyToHost(on_host), ElementsAre(0, 1, 2));
}

TEST(MatrixMisuseTest, IsAnErrorThatNamesTheValues) {
  Device& cpu = Device::Cpu();
  const CuMatrix<float> m(cpu, 5, 3);
  EXPECT_THAT([&] { m.RowRange(4, 2); }, ThrowsError("RowRange: 2 from 4 on do not fit in 5"));
  EXPECT_THAT([&] { m.ColRange(-1, 1); }, ThrowsError("ColRange", "-1"));
  EXPECT_THAT([&] { m.ColRange(1, -1); }, ThrowsError("ColRange", "-1"));
  EXPECT_THAT([&] { TensorView(m).RowRange(1, 3, 2); }, ThrowsError("RowRange"));
  EXPECT_THAT([&] { TensorView(m).As<Bf16>(); }, ThrowsError("float32", "bf16"));
  EXPECT_THAT([&] { CuVector<float>(cpu, 2).Range(0, 3); }, ThrowsError("Range"));
  EXPECT_THAT([&] { Copy(m, m.ColRange(0, 2)); }, ThrowsError("Copy", "5x3", "5x2"));
  EXPECT_THAT([&] { CopyFromHost(Counting(14), m); }, ThrowsError("Copy", "14", "5x3"));
  EXPECT_THAT([&] { CuMatrix<float>(cpu, -1, 8); }, ThrowsError("-1x8"));
  EXPECT_THAT([&] { CuMatrix<float>(cpu, int64_t{1} << 40, int64_t{1} << 40); }, ThrowsError("cannot make"));
}

/// A pool over an allocator that has room for one block at a time.
class MemoryPoolTest : public testing::Test {
 protected:
  static constexpr size_t kMebibyte = 1 << 20;

  int allocations_ = 0;
  bool taken_ = false;
  MemoryPool pool_{"the card",
                   [this](size_t) -> void* {
                     if (std::exchange(taken_, true)) return nullptr;
                     ++allocations_;
                     return this;
                   },
                   [this](void*) { taken_ = false; }};
};

TEST_F(MemoryPoolTest, ReusesABlockOfAboutTheSizeAndGivesBackOthers) {
  pool_.Allocate(10000);
  pool_.Allocate(9000);
  EXPECT_EQ(allocations_, 1);
  pool_.Allocate(1000);
  EXPECT_EQ(allocations_, 2);
  pool_.Allocate(2000);
  EXPECT_EQ(allocations_, 3);
  EXPECT_EQ(pool_.PeakBytes(), RoundUp(10000, MemoryPool::kAlignment));
  EXPECT_EQ(pool_.Allocate(0), nullptr);
}

TEST_F(MemoryPoolTest, SaysHowMuchMemoryWasLacking) {
  const MemoryPool::Block held = pool_.Allocate(3 * kMebibyte);
  EXPECT_THAT([&] { pool_.Allocate(5 * kMebibyte); },
              ThrowsError("out of memory on the card", "5 MiB", "3 MiB in use"));
}

}  // namespace
}  // namespace senone
