#include "src/training/versions.h"

#include <fmt/core.h>

#include "cudamatrix/cpu/random-bits.h"
#include "cudamatrix/error.h"

namespace senone {

Example Versions::NewExample(size_t utterance, double seconds, int64_t frames, FeatureStore& store) const {
  if (frames > Example::kMaxFrames)
    throw Error(
        fmt::format("{:g} s give {} frames, and training takes up to {}", seconds, frames, Example::kMaxFrames));
  Example example;
  example.frames = frames;
  example.offset = store.Reserve(PlaceOf(example, Count() - 1).offset + FramesAt(SpeedOf(Count() - 1), frames)).offset;
  example.fastest = std::ranges::max_element(speeds_) - speeds_.begin();
  example.utterance = utterance;
  example.seconds = static_cast<float>(seconds);
  return example;
}

FeatureStore::Entry Versions::PlaceOf(const Example& example, int version) const {
  int64_t offset = example.offset;
  for (int speed = 0; speed < SpeedOf(version); ++speed) offset += per_speed_ * FramesAt(speed, example.frames);
  const int64_t frames = FramesAt(SpeedOf(version), example.frames);
  return {offset + version % per_speed_ * frames, frames};
}

void Versions::LimitSpeed(Example& example, const std::function<bool(int64_t frames)>& enough) const {
  example.fastest = 0;
  for (int speed = 1; speed < std::ssize(speeds_); ++speed) {
    if (speeds_[speed] > speeds_[example.fastest] && enough(FramesAt(speed, example.frames))) example.fastest = speed;
  }
}

int Versions::Choose(const Example& example, uint64_t random) const {
  for (uint64_t attempt = 0;; ++attempt) {
    const auto version = static_cast<int>(SplitMix(random, attempt) % Count());
    if (speeds_[SpeedOf(version)] <= speeds_[example.fastest]) return version;
  }
}

void Versions::ComputeOthers(const Audio& audio, size_t utterance, size_t piece, const FrontEnd& front_end,
                             const Sink& take) const {
  std::mt19937_64 random(SplitMix(SplitMix(seed_, utterance), piece));
  for (int speed = per_speed_ > 1 ? 0 : 1; speed < std::ssize(speeds_); ++speed) {
    const std::vector<float> samples = front_end.Resampled(audio, speeds_[speed]);
    // The noisy copies take the clean one's decisions.
    const std::vector<bool> speech = front_end.FindSpeech(samples);
    if (speed > 0) take(speed * per_speed_, front_end.Compute(samples, speech));
    for (int copy = 1; copy < per_speed_; ++copy)
      take(speed * per_speed_ + copy, front_end.Compute(corrupter_->Corrupt(samples, random), speech));
  }
}

}  // namespace senone
