#pragma once

#include "src/speakers/embedder.h"
#include "src/training/batch-source.h"
#include "src/training/validator.h"

namespace senone {

/// The equal error rate of cosines between all pairs of held-out examples, or of a sample of them.
class SpeakerValidator final : public Validator {
 public:
  /// The model, the parameters and the store must outlive it.
  SpeakerValidator(const Model& model, Parameters& parameters, const ExampleStore& store, const Examples& examples);

  /// Whether there are pairs of one speaker and pairs of two.
  static bool CanMeasure(const Examples& examples);
  bool CanMeasure() const { return CanMeasure(examples_); }
  int64_t BytesFor(int64_t rows) const override;
  Validation Measure(int64_t rows) override;

 private:
  Examples examples_;
  Embedder embedder_;
  BatchSource source_;
  Batch batch_;
};

}  // namespace senone
