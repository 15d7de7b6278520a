#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace senone {

/// Kaldi's short sinc filter. It is less sharp than Resample, which shows in the features' upper bins.
class KaldiResampler {
 public:
  KaldiResampler(int from_rate, int to_rate);

  /// Thread-safe.
  std::vector<float> Apply(std::span<const int16_t> samples) const;

 private:
  /// The filter repeats after this many samples in and out.
  int64_t period_in_;
  int64_t period_out_;
  /// Inputs that an output hears before its own time.
  int64_t reach_;
  int64_t taps_;
  /// `taps_` for each output of a period.
  std::vector<float> weights_;
};

}  // namespace senone
