#pragma once

#include <span>
#include <vector>

namespace senone {

/// Triangular filters of peak 1, evenly spaced on the mel scale.
class MelBanks {
 public:
  /// For spectra of `spectrum_size` bins from 0 Hz up to, but without, `nyquist`. Throws if a filter covers no bin.
  MelBanks(int num_filters, float low_frequency, float high_frequency, int spectrum_size, float nyquist);

  /// How many filters lie wholly below `spectrum_bin`.
  int CountBelow(int spectrum_bin) const;

  /// Sets one energy per filter.
  void Apply(std::span<const float> power_spectrum, std::span<float> energies) const;

 private:
  struct Filter {
    int first_bin = 0;
    std::vector<float> weights;
  };

  std::vector<Filter> filters_;
};

}  // namespace senone
