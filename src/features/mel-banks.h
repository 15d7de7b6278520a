#pragma once

#include <span>
#include <vector>

#include "src/features/lanes.h"

namespace senone {

/// Vocal tract length normalisation: frequencies from about `low` to `high` are divided by `factor`, and those outside
/// are stretched so that the ends of the filterbank stay where they are.
struct FrequencyWarp {
  float factor = 1;
  float low = 100;
  float high = -500;  ///< Less than zero counts down from the Nyquist frequency.
};

/// Triangular filters of peak 1, evenly spaced on the mel scale.
class MelBanks {
 public:
  /// For spectra of `spectrum_size` bins from 0 Hz up to, but without, `nyquist`. Throws if a filter covers no bin.
  MelBanks(int num_filters, float low_frequency, float high_frequency, int spectrum_size, float nyquist,
           FrequencyWarp warp);

  /// How many filters lie wholly below `spectrum_bin`.
  int CountBelow(int spectrum_bin) const;

  /// Sets one energy per filter.
  void Apply(std::span<const Lanes> spectrum, std::span<Lanes> energies) const {
    for (size_t i = 0; i < filters_.size(); ++i)
      energies[i] = WeightedSum(filters_[i].weights, &spectrum[filters_[i].first_bin]);
  }

 private:
  struct Filter {
    int first_bin = 0;
    std::vector<float> weights;
  };

  std::vector<Filter> filters_;
};

}  // namespace senone
