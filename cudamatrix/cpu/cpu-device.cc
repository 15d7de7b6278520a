#include <cblas.h>
#include <fmt/core.h>
#include <omp.h>
#include <sys/mman.h>

#include <chrono>
#include <cstdlib>
#include <cstring>

#include "cudamatrix/cpu/bf16-products.h"
#include "cudamatrix/cpu/cpu-identity.h"
#include "cudamatrix/cpu/cpu-random.h"
#include "cudamatrix/cpu/lapack-solver.h"
#include "cudamatrix/cpu/parallel.h"
#include "cudamatrix/device.h"
#include "cudamatrix/scalar-math.h"

namespace senone {
namespace {

class CpuEvent final : public Event {
 public:
  void Record() override { time_ = std::chrono::steady_clock::now(); }
  void Wait() const override {}
  bool IsReached() const override { return true; }
  double SecondsSince(const Event& earlier) const override {
    return std::chrono::duration<double>(time_ - dynamic_cast<const CpuEvent&>(earlier).time_).count();
  }

 private:
  std::chrono::steady_clock::time_point time_;
};

/// Calls `run(row, first, count)` on all threads, for runs of bytes that together cover the rows.
template <class Run>
void ForEachRun(size_t rows, size_t row_bytes, const Run& run) {
  constexpr size_t kRunBytes = 1U << 16U;
  const size_t runs = CeilDiv(row_bytes, kRunBytes);
  // Moving 16 bytes is about as much work as computing one element.
  SplitAcrossThreads(rows * runs, rows * row_bytes / 16, [&](size_t begin, size_t end) {
    while (begin < end) {
      const size_t row = runs == 1 ? begin : begin / runs;
      const size_t stop = std::min(end, (row + 1) * runs);
      const size_t first = (begin - row * runs) * kRunBytes;
      run(row, first, std::min((stop - row * runs) * kRunBytes, row_bytes) - first);
      begin = stop;
    }
  });
}

template <class Real, class Gemm>
void BlasMultiply(const Product& p, Gemm gemm) {
  const auto op = [](bool transpose) { return transpose ? CblasTrans : CblasNoTrans; };
  const auto size = [](int64_t n) { return static_cast<blasint>(n); };
  gemm(CblasRowMajor, op(p.transpose_a), op(p.transpose_b), size(p.c.rows()), size(p.c.cols()), size(p.InnerDim()),
       static_cast<Real>(p.alpha), p.a.As<Real>().data(), size(p.a.stride()), p.b.As<Real>().data(), size(p.b.stride()),
       static_cast<Real>(p.beta), p.c.As<Real>().data(), size(p.c.stride()));
}

using Multiplier = void (*)(const Product&);

/// Null if the processor does not multiply bf16, or SENONE_CPU_ISA forbids it.
Multiplier ChooseBf16Multiplier() {
#ifdef __x86_64__
  if (CpuInstructionSet() == InstructionSet::kAvx512 && __builtin_cpu_supports("avx512bf16"))
    return detail::MultiplyBf16;
#endif
  return nullptr;
}

template <class From, class To>
void Convert(MatrixView<From> from, MatrixView<To> to) {
  ParallelFor(from.rows(), from.rows() * from.cols(), [&](int64_t row) {
    const From* source = from.data() + row * from.stride();
    To* target = to.data() + row * to.stride();
    for (int64_t col = 0; col < from.cols(); ++col) target[col] = static_cast<To>(source[col]);
  });
}

/// Large blocks ask for huge pages, which spare most page faults and address translations.
void* AllocateOnHost(size_t bytes) {
  constexpr size_t kHugePage = 2U << 20U;
  if (bytes < 2 * kHugePage) return std::aligned_alloc(MemoryPool::kAlignment, bytes);
  void* block = std::aligned_alloc(kHugePage, RoundUp(bytes, kHugePage));
  if (block != nullptr) madvise(block, bytes, MADV_HUGEPAGE);
  return block;
}

class CpuDevice final : public Device {
 public:
  explicit CpuDevice(Multiplier multiply_bf16)
      : Device({.name = fmt::format("CPU, {} threads", omp_get_max_threads()),
                .has_bf16_products = multiply_bf16 != nullptr,
                .processors = omp_get_max_threads()}),
        multiply_bf16_(multiply_bf16) {
    tuner().Identify(CpuIdentity(properties().processors));
  }

  MemoryPool& Memory() override { return memory_; }
  MemoryPool& StagingMemory() override { return memory_; }
  Solver& solver() override { return *solver_; }
  void Synchronize() override {}
  std::unique_ptr<Event> NewEvent() override { return std::make_unique<CpuEvent>(); }
  std::function<void()> Capture(const std::function<void()>& work) override { return work; }
  void Draw(const RandomDraw& draw, TensorView x) override { DrawOnCpu(draw, x); }

  void CopyRows(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t row_bytes,
                size_t rows) override {
    ForEachRun(rows, row_bytes, [&](size_t row, size_t first, size_t count) {
      std::memcpy(static_cast<char*>(to) + row * to_pitch + first,
                  static_cast<const char*>(from) + row * from_pitch + first, count);
    });
  }

  void ZeroRows(void* to, size_t pitch, size_t row_bytes, size_t rows) override {
    ForEachRun(rows, row_bytes, [&](size_t row, size_t first, size_t count) {
      std::memset(static_cast<char*>(to) + row * pitch + first, 0, count);
    });
  }

  void Multiply(const Product& product) override {
    if (product.a.type() == ElementType::kDouble) return BlasMultiply<double>(product, cblas_dgemm);
    if (product.a.type() == ElementType::kFloat) return BlasMultiply<float>(product, cblas_sgemm);
    if (multiply_bf16_ != nullptr) return multiply_bf16_(product);
    MultiplyWidened(product);
  }

 private:
  /// For processors without bf16 products. It rounds as the GPU's does, and is slower than float's.
  void MultiplyWidened(const Product& product) {
    std::vector<MemoryPool::Block> blocks;
    const auto widen = [&](ConstTensorView narrow, bool with_values) {
      blocks.push_back(memory_.Allocate(2 * narrow.Bytes()));
      const MatrixView<float> wide(*this, reinterpret_cast<float*>(blocks.back().get()), narrow.rows(), narrow.cols());
      if (with_values) Convert(narrow.As<Bf16>(), wide);
      return wide;
    };
    const bool narrow_result = product.c.type() == ElementType::kBf16;
    Product wide = product;
    wide.a = widen(product.a, true);
    wide.b = widen(product.b, true);
    if (narrow_result) wide.c = widen(product.c, product.beta != 0);
    BlasMultiply<float>(wide, cblas_sgemm);
    if (narrow_result) Convert(wide.c.As<float>(), product.c.As<Bf16>());
  }

  Multiplier multiply_bf16_;
  MemoryPool memory_{"the CPU", AllocateOnHost, [](void* block) { std::free(block); }};
  std::unique_ptr<Solver> solver_ = NewLapackSolver(*this);
};

}  // namespace

Device& Device::Cpu() {
  // Never destroyed, so that matrices with static storage may outlive it.
  static auto* const kDevice = new CpuDevice(ChooseBf16Multiplier());
  return *kDevice;
}

}  // namespace senone
