#pragma once

#include <optional>
#include <string>
#include <vector>

#include "src/training/dataset.h"
#include "src/training/example-store.h"
#include "src/training/fine-tuning.h"
#include "src/training/settings.h"

namespace senone {

/// What training starts from, whatever the task. It is built in steps, so that all that can fail quickly does so before
/// the audio is read.
struct TrainingData {
  /// Reads the lists and the network file, and makes the folder OUT. The request must outlive it.
  TrainingData(const TrainingRequest& asked, std::optional<Model> initial_model);

  /// Reads the audio, with the request's augmentation added to `extraction`.
  void Extract(Extraction extraction, const Ranks& ranks);
  /// The examples that were given for it, or else a share of the training examples, which lose them.
  Examples TakeValidation();
  /// From the training examples, unless the initial model has its own.
  void SetNormalization();
  /// Starts on the versions that Extract deferred. The training examples must not change from here on.
  void StartAugmenting(const Device& device);
  /// Once the examples are labelled.
  DataFingerprint Fingerprint() const;

  const FrontEnd& ModelFrontEnd() const { return initial ? initial->front_end : front_end; }
  NetworkFile ChooseNetworkFile() const;
  /// What takes the stored features, of a network that takes the model's input.
  Network LearningPart(const Network& network) const;
  /// Gives the initial model's weights, if there is one, to the parameters that begin with those of `network`, and
  /// freezes what is to stay. The initial model is gone afterwards.
  void HandOverWeights(const Network& network, const Head& head, Parameters& parameters);
  /// `network` takes the stored features.
  Learner DescribeLearner(const Network& network, const Parameters& parameters, bool new_head) const;

  const TrainingRequest& request;
  std::optional<Model> initial;
  /// Of its weights.
  uint32_t initial_digest;
  Origin origin;
  Dataset training;
  std::optional<Dataset> given_validation;
  /// Of the stored features.
  FrontEnd front_end;
  std::optional<NetworkFile> given_network;
  std::vector<double> speeds;
  std::optional<Corrupter> corrupter;
  ExampleStore store;
  /// Of the training speech, before any is held out.
  double hours = 0;
  /// What the noisy copies were made with, in words.
  std::string corruption;
};

}  // namespace senone
