#pragma once

#include <future>
#include <memory>
#include <optional>
#include <vector>

#include "nnet/engine.h"
#include "src/io/channel.h"
#include "src/nnet1/device-model.h"
#include "src/nnet1/training/length-groups.h"

namespace senone {

/// An utterance on the device, after the feature transform.
struct TransformedUtterance {
  MatrixView<const float> features;
  const FrameLabels& labels;
  bool ends_batch;
};

/// A trainer's utterances. Another thread reads them, and the transform runs on many at once, in float.
class UtteranceSource {
 public:
  /// `transform` may have no layers, and its output is `dim` wide. With `groups`, the order is that of LengthGroups.
  UtteranceSource(const TrainingTables& tables, const Nnet1Model& transform, int64_t dim, int64_t classes,
                  Device& device, std::optional<LengthGroupLimits> groups = {});
  UtteranceSource(const UtteranceSource&) = delete;
  UtteranceSource& operator=(const UtteranceSource&) = delete;
  ~UtteranceSource();

  Device& device() const { return transform_.parameters.device(); }
  int64_t dim() const { return transform_.network().output().dim; }

  /// Empty after the last. The result lasts until the next call. Rethrows whatever went wrong in reading.
  std::optional<TransformedUtterance> Next();
  /// Once Next has given its last.
  const UtteranceCounts& counts() const { return reader_.counts(); }

 private:
  /// Utterances that pass through the transform together.
  struct Parcel {
    Parcel(const Network& network, Device& device) : batch(network, nullptr, device) {}
    Batch batch;
    /// The first `batch.size()` are in use. The rest keep their memory.
    std::vector<LabelledUtterance> utterances;
    /// The copy of their features into the batch. It is last, so that destruction waits for it first.
    std::future<void> copied;
  };

  void ReadParcels();
  bool Fill(Parcel& parcel);

  Nnet1OnDevice transform_;
  Engine engine_;
  int64_t parcel_rows_;
  LabelledReader reader_;
  std::optional<LengthGroups> groups_;
  Channel<std::unique_ptr<Parcel>> empty_;
  Channel<std::unique_ptr<Parcel>> filled_;
  std::unique_ptr<Parcel> current_;
  size_t position_ = 0;
  std::future<void> reading_;
};

}  // namespace senone
