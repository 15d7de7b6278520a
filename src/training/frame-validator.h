#pragma once

#include "nnet/engine.h"
#include "src/training/batch-source.h"
#include "src/training/frame-task.h"
#include "src/training/validator.h"

namespace senone {

/// The loss and the errors of a recogniser or a hybrid model on held-out examples.
class FrameValidator final : public Validator {
 public:
  /// The arguments must outlive it.
  FrameValidator(const FrameTask& task, const Network& network, Parameters& parameters, const FrontEnd& front_end,
                 const ExampleStore& store, const Examples& examples);

  int64_t BytesFor(int64_t rows) const override;
  Validation Measure(int64_t rows) override;

 private:
  const FrameTask& task_;
  const Examples& examples_;
  BatchSource source_;
  Engine engine_;
  Batch batch_;
};

}  // namespace senone
