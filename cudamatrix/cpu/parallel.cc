#include "cudamatrix/cpu/parallel.h"

#include <omp.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace senone {
namespace {

// Waking another thread costs about as much as this many elements.
constexpr int64_t kParallelWork = 16384;

InstructionSet WidestInstructionSet() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
    return InstructionSet::kAvx512;
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return InstructionSet::kAvx2;
#endif
  return InstructionSet::kBaseline;
}

InstructionSet AllowedInstructionSet() {
  const char* setting = std::getenv("SENONE_CPU_ISA");
  const std::string_view name = setting == nullptr ? "" : setting;
  if (name == "baseline") return InstructionSet::kBaseline;
  return name == "avx2" ? InstructionSet::kAvx2 : InstructionSet::kAvx512;
}

void RunFlushingSubnormals(const std::function<void(int64_t, int64_t)>& run, int64_t begin, int64_t end) {
#ifdef __x86_64__
  const unsigned mode = _mm_getcsr();
  _mm_setcsr(mode | _MM_FLUSH_ZERO_ON);
  run(begin, end);
  _mm_setcsr(mode);
#else
  run(begin, end);
#endif
}

}  // namespace

InstructionSet CpuInstructionSet() {
  static const InstructionSet kChosen = std::min(WidestInstructionSet(), AllowedInstructionSet());
  return kChosen;
}

void SplitAcrossThreads(int64_t tasks, int64_t work, const std::function<void(int64_t, int64_t)>& run) {
  if (tasks < 2 || work < kParallelWork) return RunFlushingSubnormals(run, 0, tasks);
#pragma omp parallel
  {
    const int64_t thread = omp_get_thread_num();
    const int64_t threads = omp_get_num_threads();
    RunFlushingSubnormals(run, tasks * thread / threads, tasks * (thread + 1) / threads);
  }
}

}  // namespace senone
