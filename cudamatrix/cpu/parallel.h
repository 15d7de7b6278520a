#pragma once

#include <cstdint>
#include <functional>

namespace senone {

enum class InstructionSet : uint8_t { kBaseline, kAvx2, kAvx512 };

/// The widest set that this processor has, or a narrower one named in SENONE_CPU_ISA (baseline, avx2).
InstructionSet CpuInstructionSet();

/// Splits [0, tasks) into one run for each thread. Little `work`, counted in elements, stays on this thread.
/// Results below the smallest normal float are flushed to zero meanwhile: they make later arithmetic very slow.
void SplitAcrossThreads(int64_t tasks, int64_t work, const std::function<void(int64_t, int64_t)>& run);

namespace detail {

// `flatten` inlines the whole task, so each copy of it is compiled for its wrapper's instruction set.
template <class Task>
__attribute__((flatten)) void RunBaseline(const Task& task, int64_t begin, int64_t end) {
  for (int64_t i = begin; i < end; ++i) task(i);
}

#ifdef __x86_64__
template <class Task>
__attribute__((flatten, target("avx2,fma"))) void RunAvx2(const Task& task, int64_t begin, int64_t end) {
  RunBaseline(task, begin, end);
}

template <class Task>
__attribute__((flatten, target("avx512f,avx512bw,avx512dq,avx512vl,fma"))) void RunAvx512(const Task& task,
                                                                                          int64_t begin, int64_t end) {
  RunBaseline(task, begin, end);
}
#endif

}  // namespace detail

/// Calls `task(i)` for each i in [0, tasks), on all threads and with the processor's widest vectors.
template <class Task>
void ParallelFor(int64_t tasks, int64_t work, const Task& task) {
  auto* run = &detail::RunBaseline<Task>;
#ifdef __x86_64__
  if (CpuInstructionSet() == InstructionSet::kAvx2) run = &detail::RunAvx2<Task>;
  if (CpuInstructionSet() == InstructionSet::kAvx512) run = &detail::RunAvx512<Task>;
#endif
  SplitAcrossThreads(tasks, work, [&](int64_t begin, int64_t end) { run(task, begin, end); });
}

}  // namespace senone
