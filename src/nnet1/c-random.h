#pragma once

#include <array>
#include <cstdint>
#include <cstdlib>

namespace senone {

/// The numbers that C's rand gives after srand(seed), which Kaldi draws, without rand's lock and shared state.
class CRandom {
 public:
  explicit CRandom(uint32_t seed) { initstate_r(seed, state_.data(), state_.size(), &data_); }
  CRandom(const CRandom&) = delete;
  CRandom& operator=(const CRandom&) = delete;

  /// From 0 to RAND_MAX.
  int32_t Next() {
    int32_t value = 0;
    random_r(&data_, &value);
    return value;
  }

 private:
  alignas(int32_t) std::array<char, 128> state_{};
  random_data data_{};
};

}  // namespace senone
