#include "cudamatrix/ceilings.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <limits>
#include <random>
#include <vector>

#include "cudamatrix/cpu/parallel.h"
#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/ops/products.h"

namespace senone {
namespace {

constexpr int64_t kMiB = 1 << 20;

/// The fastest of several timings, after a run that loads kernels and touches pages.
double BestSeconds(Device& device, const std::function<void()>& work) {
  constexpr int kTimings = 5;
  // A GPU waits for the host before the first of a row of launches.
  const int runs = device.properties().is_gpu ? 4 : 1;
  const auto begin = device.NewEvent();
  const auto end = device.NewEvent();
  work();
  double best = std::numeric_limits<double>::infinity();
  for (int timing = 0; timing < kTimings; ++timing) {
    begin->Record();
    for (int run = 0; run < runs; ++run) work();
    end->Record();
    best = std::min(best, end->SecondsSince(*begin) / runs);
  }
  return best;
}

/// Zeros would flatter a device: they draw less power, so its clock stays higher.
template <class T>
CuVector<T> RandomValues(Device& device, int64_t size) {
  constexpr int64_t kDrawn = 65521;  // A prime, so that rows do not repeat.
  std::mt19937 generator(1);
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::vector<T> drawn(std::min(size, kDrawn));
  std::ranges::generate(drawn, [&] { return static_cast<T>(uniform(generator)); });
  CuVector<T> values(device, size, Contents::kUndefined);
  CopyFromHost(drawn, values.Range(0, std::ssize(drawn)));
  for (int64_t filled = std::ssize(drawn); filled < size; filled *= 2) {
    const int64_t count = std::min(filled, size - filled);
    Copy(values.Range(0, count), values.Range(filled, count));
  }
  return values;
}

void CopyOnAllThreads(VectorView<const float> from, VectorView<float> to) {
  Device& cpu = *to.device();
  const int64_t parts = cpu.properties().processors;
  cpu.Launch({"Copy", 2.0 * sizeof(float) * static_cast<double>(to.size())}, [&] {
    ParallelFor(parts, to.size(), [&](int64_t part) {
      const int64_t begin = to.size() * part / parts;
      const int64_t end = to.size() * (part + 1) / parts;
      std::memcpy(to.data() + begin, from.data() + begin, (end - begin) * sizeof(float));
    });
  });
}

double CopyRate(Device& device) {
  const bool is_gpu = device.properties().is_gpu;
  const int64_t bytes =
      is_gpu ? 512 * kMiB : std::clamp<int64_t>(4 * sysconf(_SC_LEVEL3_CACHE_SIZE), 256 * kMiB, 1024 * kMiB);
  const CuVector<float> from = RandomValues<float>(device, bytes / sizeof(float));
  const CuVector<float> to(device, from.size(), Contents::kUndefined);
  return 2 * static_cast<double>(bytes) /
         BestSeconds(device, [&] { is_gpu ? Copy(from, to) : CopyOnAllThreads(from, to); });
}

/// Doubles the side until a product is long enough to fill the device, so that a slow device is not kept for minutes.
template <class T>
double ProductRate(Device& device) {
  constexpr double kLongEnough = 0.015;
  double best = 0;
  for (int64_t side = 512; side <= 8192; side *= 2) {
    const CuVector<T> values = RandomValues<T>(device, 2 * side * side);
    const MatrixView<T> both(device, values.data(), 2 * side, side);
    const CuMatrix<T> c(device, side, side, Contents::kUndefined);
    const double seconds = BestSeconds(
        device, [&] { AddMatMat(1, both.RowRange(0, side), kNoTrans, both.RowRange(side, side), kTrans, 0, c); });
    best = std::max(best, 2 * static_cast<double>(side * side * side) / seconds);
    if (seconds > kLongEnough) break;
  }
  return best;
}

}  // namespace

Ceilings MeasureCeilings(Device& device, ElementType type) {
  return {CopyRate(device), WithAnyType(type, [&]<class T>() { return ProductRate<T>(device); })};
}

}  // namespace senone
