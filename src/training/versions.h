#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <random>
#include <vector>

#include "src/augmentation/corruption.h"
#include "src/training/examples.h"

namespace senone {

/// The ways in which an example is played: at each speed, clean and then in noisy copies. Version 0 is as recorded.
/// The length and place of each follow from that one's length, so batches can be planned before the rest are computed.
class Versions {
 public:
  using Sink = std::function<void(int version, FeatureMatrix features)>;

  Versions() = default;
  /// The first speed is 1. The corrupter must outlive it.
  Versions(std::vector<double> speeds, const Corrupter& corrupter, uint32_t seed)
      : speeds_(std::move(speeds)), corrupter_(&corrupter), per_speed_(1 + corrupter.Copies()), seed_(seed) {}

  int Count() const { return static_cast<int>(speeds_.size()) * per_speed_; }
  /// An index among the speeds.
  int SpeedOf(int version) const { return version / per_speed_; }

  /// With room in `store` for all versions.
  Example NewExample(size_t utterance, double seconds, int64_t frames, FeatureStore& store) const;
  /// Before the example is trimmed.
  FeatureStore::Entry PlaceOf(const Example& example, int version) const;
  /// Keeps the example from the speeds at which its frames are not `enough`.
  void LimitSpeed(Example& example, const std::function<bool(int64_t frames)>& enough) const;
  /// One that the example may use, from random bits.
  int Choose(const Example& example, uint64_t random) const;

  /// All but version 0. They depend only on the arguments and the seed, and their lengths are about those planned.
  void ComputeOthers(const Audio& audio, size_t utterance, size_t piece, const FrontEnd& front_end,
                     const Sink& take) const;

 private:
  int64_t FramesAt(int speed, int64_t recorded) const {
    return std::max<int64_t>(std::llround(static_cast<double>(recorded) / speeds_[speed]), 1);
  }

  std::vector<double> speeds_ = {1};
  const Corrupter* corrupter_ = nullptr;
  int per_speed_ = 1;
  uint32_t seed_ = 0;
};

}  // namespace senone
