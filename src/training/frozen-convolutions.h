#pragma once

#include <filesystem>
#include <mutex>
#include <vector>

#include "nnet/engine.h"
#include "src/model/model.h"
#include "src/training/versions.h"

namespace senone {

/// The layers of a published encoder that turn the waveform into frames. Fine-tuning leaves them as they are, so they
/// run once for each version of an utterance, and the rest of the network learns from what they gave.
class FrozenConvolutions {
 public:
  /// The model must outlive it. Waveforms wait in a file in `folder`.
  FrozenConvolutions(Model& model, const std::filesystem::path& folder);

  /// Their output in a network that takes the waveform. Throws if it has none.
  static int OutputIn(const Network& network);
  /// Their output's width and rate, as those of features that need no normalisation.
  static FrontEnd DescribeOutput(const Model& model);

  /// Any thread may add a version of an utterance, which is whole.
  void Add(size_t utterance, double seconds, int version, FeatureMatrix rows);
  /// Stores what the waveforms so far give, and appends their examples, except those that are too short for a frame.
  void Apply(const Versions& versions, FeatureStore& store, std::vector<Example>& examples);

 private:
  struct Waveform {
    size_t utterance;
    double seconds;
    int version;
    FeatureStore::Entry rows;
  };

  int64_t batch_rows_;
  Network network_;
  Engine engine_;
  Batch batch_;
  FeatureStore waveforms_;
  std::mutex mutex_;
  std::vector<Waveform> waiting_;
};

}  // namespace senone
