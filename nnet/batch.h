#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "cudamatrix/device.h"
#include "nnet/losses/loss.h"
#include "nnet/network.h"

namespace senone {

/// A batch's sizes, rounded up so that many batches share them, and with them a graph.
struct BatchShape {
  int64_t rows = 0;
  int64_t utterances = 0;
  /// The most that one utterance has.
  int64_t labels = 0;
  /// The most frames that one utterance has, if the network is recurrent.
  int64_t longest = 0;

  auto operator<=>(const BatchShape&) const = default;
  /// Large enough for both.
  BatchShape Union(const BatchShape& other) const;
};

/// The input rows that an utterance takes up in a batch, with its share of the padding.
int64_t RowsInBatch(const Network& network, int64_t frames);
/// The shape of a batch of utterances with these lengths and labels.
BatchShape ShapeOfBatch(const Network& network, std::span<const int64_t> frames, std::span<const Labels> labels);

struct UtteranceRange {
  size_t first;
  size_t count;
};

/// Cuts utterances, in order, into batches of about equal size, and of about `rows` or fewer. No batch is a small
/// remainder, whose gradient and statistics would be noisy.
std::vector<UtteranceRange> CutIntoBatches(const Network& network, std::span<const int64_t> frames, int64_t rows);

/// Where things are in a batch's index: the integers that go to the device with its features.
class BatchIndex {
 public:
  BatchIndex(const Network& network, const Loss* loss, const BatchShape& shape);

  /// Two sizes, and offsets of the members of Frames.
  struct Section {
    int64_t rows;
    int64_t longest;
    int64_t count;
    int64_t spans;
    int64_t utterance_of_row;
  };

  const BatchShape& shape() const { return shape_; }
  const LossShape& loss_shape() const { return loss_shape_; }
  const Section& section(int framing) const { return sections_[framing]; }
  int64_t label_count() const { return label_count_; }
  int64_t targets() const { return label_count_ + 1; }
  int64_t size() const { return size_; }

  Frames FramesAt(const int32_t* index, int framing) const;

 private:
  BatchShape shape_;
  LossShape loss_shape_{};
  std::vector<Section> sections_;
  int64_t label_count_ = 0;
  int64_t size_ = 0;
};

/// For a destructor that is about to give back memory which the device may still be copying.
void WaitUnlessFailed(const Event& copied) noexcept;

/// Utterances laid end to end in one matrix, in host memory from which the device copies while the host goes on.
/// Any thread may fill one.
class Batch {
 public:
  /// `loss` is null for batches without labels. The network and the loss must outlive the batch.
  Batch(const Network& network, const Loss* loss, Device& device);
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch();

  /// Makes room for utterances of these lengths, once the device has copied the batch before.
  void Arrange(std::span<const int64_t> frames, std::span<const Labels> labels = {});
  /// Where the caller writes an utterance's features, one row straight after another. They take memory only once asked
  /// for.
  std::span<float> Features(size_t utterance);
  RowSpan InputRows(size_t utterance) const { return input_rows_[utterance]; }
  /// An utterance's rows in the network's output.
  RowSpan OutputRows(size_t utterance) const { return output_rows_[utterance]; }
  size_t size() const { return output_rows_.size(); }
  const BatchShape& shape() const { return shape_; }
  const Device& device() const { return device_; }

  /// Queues the copy. The targets are large enough for this shape, but `features` may be null to leave them out.
  void CopyTo(VectorView<float> features, VectorView<int32_t> index) const;

 private:
  template <class T>
  VectorView<T> Stage(MemoryPool::Block& block, int64_t size);
  void WriteFrames(const BatchIndex& layout);
  void WriteTargets(const BatchIndex& layout, std::span<const Labels> labels);

  const Network& network_;
  const Loss* loss_;
  Device& device_;
  std::unique_ptr<Event> copied_;
  BatchShape shape_;
  std::vector<RowSpan> input_rows_;
  std::vector<RowSpan> output_rows_;
  MemoryPool::Block feature_memory_;
  MemoryPool::Block index_memory_;
  VectorView<float> features_;
  VectorView<int32_t> index_;
};

}  // namespace senone
