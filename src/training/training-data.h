#pragma once

#include <optional>
#include <string>
#include <vector>

#include "src/training/dataset.h"

namespace senone {

/// What training starts from, whatever the task. It is built in two steps, so that all that can fail quickly does so
/// before the audio is read.
struct TrainingData {
  /// Reads the lists and the network file, and makes the folder OUT. The request must outlive it.
  explicit TrainingData(const TrainingRequest& asked);

  /// Reads the audio, with the request's augmentation added to `extraction`. Gives the settings that suit it.
  TrainingSettings Extract(Extraction extraction);
  /// The examples that were given for it, or else a share of the training examples, which lose them.
  std::vector<Example> TakeValidation();
  NetworkFile NetworkFileFor(const TrainingSettings& settings) const;
  /// Prints the examples, the features, the network and the augmentation.
  void PrintChoices(std::span<const Example> validation, const Model& model, const TrainingSettings& settings) const;

  const TrainingRequest& request;
  Dataset training;
  std::optional<Dataset> given_validation;
  FrontEnd front_end;
  std::optional<NetworkFile> given_network;
  std::vector<double> speeds;
  FeatureStore store;
  /// What the noisy copies were made with, for PrintChoices.
  std::string corruption;
};

}  // namespace senone
