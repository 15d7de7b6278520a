#include "src/audio/resample.h"

#include <cmath>

#include <fmt/core.h>
#include <soxr.h>

#include "cudamatrix/error.h"

namespace senone {

std::vector<float> Resample(std::span<const float> samples, double from_rate, double to_rate) {
  if (!(from_rate > 0 && to_rate > 0 && std::isnormal(to_rate / from_rate))) {
    throw Error(fmt::format("cannot resample from {} Hz to {} Hz", from_rate, to_rate));
  }
  if (from_rate == to_rate) return {samples.begin(), samples.end()};
  std::vector<float> resampled(std::llround(static_cast<double>(samples.size()) * to_rate / from_rate));
  if (resampled.empty()) return resampled;

  const soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, 0);
  // Callers already run a clip per thread.
  const soxr_runtime_spec_t runtime = soxr_runtime_spec(/*num_threads=*/1);
  size_t written = 0;
  const soxr_error_t error =
      soxr_oneshot(from_rate, to_rate, /*num_channels=*/1, samples.data(), samples.size(), nullptr, resampled.data(),
                   resampled.size(), &written, nullptr, &quality, &runtime);
  if (error != nullptr) throw Error(fmt::format("cannot resample from {} Hz to {} Hz: {}", from_rate, to_rate, error));
  resampled.resize(written);
  return resampled;
}

}  // namespace senone
