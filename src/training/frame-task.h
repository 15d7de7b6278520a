#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>

#include "nnet/losses/loss.h"
#include "src/reports/run-record.h"
#include "src/training/examples.h"
#include "src/training/fine-tuning.h"

namespace senone {

/// What differs between the trainers of networks that score each class at each frame: recognisers and hybrid models.
/// Methods are called in their order here. A `network` takes the examples' features.
class FrameTask {
 public:
  struct Errors {
    int64_t wrong;
    int64_t total;
  };

  virtual ~FrameTask() = default;

  virtual const Loss& loss() const = 0;
  /// Why an utterance is of no use, if that shows before its audio is read.
  virtual std::optional<std::string> FindFlaw(const Utterance& utterance) const = 0;
  /// Also says what the head takes from the initial model's.
  virtual void ChooseClasses(const NetworkFile& file, Head& head) = 0;
  virtual ModelOutputs Outputs() const = 0;
  /// Gives the example's labels and fits it to them, or says why that cannot be done.
  virtual std::optional<std::string> Label(const Network& network, const Utterance& utterance, Example& example,
                                           std::vector<int32_t>& labels) const = 0;
  /// How many output frames each class has in training. Outputs() may change with it.
  virtual ClassCounts CountFrames(const Network& network, const Examples& examples) = 0;
  /// The name of the choice, and its text.
  virtual std::pair<std::string, std::string> DescribeClasses() const = 0;

  // For validation. `path` is the best class at each of the example's output frames.
  virtual Errors CountErrors(const Utterance& utterance, const Example& example,
                             std::span<const int32_t> path) const = 0;
  virtual UtteranceResult Show(const Utterance& utterance, const Example& example,
                               std::span<const int32_t> path) const = 0;
  /// Without the loss.
  virtual ValidationFigures Measure(double error_percent) const = 0;
};

}  // namespace senone
