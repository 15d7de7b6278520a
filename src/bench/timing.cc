#include "src/bench/timing.h"

#include <algorithm>
#include <array>
#include <chrono>

namespace senone {

double SecondsPerCall(Device& device, int64_t warm_up, double seconds, const std::function<void()>& work) {
  const auto time = [&](int64_t calls) {
    device.Synchronize();
    const auto start = std::chrono::steady_clock::now();
    for (int64_t call = 0; call < calls; ++call) work();
    device.Synchronize();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  time(warm_up);
  std::array<double, 5> timings{};
  int64_t calls = 1;
  while ((timings[0] = time(calls)) < 0.7 * seconds / timings.size()) calls *= 2;
  std::generate(timings.begin() + 1, timings.end(), [&] { return time(calls); });
  std::ranges::sort(timings);
  return timings[timings.size() / 2] / static_cast<double>(calls);
}

}  // namespace senone
