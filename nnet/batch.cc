#include "nnet/batch.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "cudamatrix/error.h"
#include "cudamatrix/ops/copy.h"
#include "cudamatrix/scalar-math.h"

namespace senone {
namespace {

constexpr int64_t kMaxRows = int64_t{1} << 30U;

/// The least number from `size` up that has only zeros after its first `bits` binary digits.
int64_t RoundUpToBits(int64_t size, int bits) {
  const int spare_bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(size))) - bits;
  return RoundUp(size, int64_t{1} << std::max(spare_bits, 0));
}

}  // namespace

BatchShape BatchShape::Union(const BatchShape& other) const {
  return {std::max(rows, other.rows), std::max(utterances, other.utterances), std::max(labels, other.labels),
          std::max(longest, other.longest)};
}

int64_t RowsInBatch(const Network& network, int64_t frames) {
  return RoundUp(frames, network.Alignment()) + network.Gap();
}

BatchShape ShapeOfBatch(const Network& network, std::span<const int64_t> frames, std::span<const Labels> labels) {
  int64_t rows = 2 * network.Margin() - network.Gap();
  int64_t most_labels = 0;
  for (const int64_t length : frames) rows += RowsInBatch(network, length);
  for (const Labels transcript : labels) most_labels = std::max(most_labels, std::ssize(transcript));
  if (rows > kMaxRows) throw Error(fmt::format("a batch of {} frames is past the limit of {}", rows, kMaxRows));
  // Spare rows cost arithmetic, so they are kept under 3%. Spare utterances cost only after pooling and in recurrences.
  const bool recurrent = network.IsRecurrent();
  return {RoundUp(RoundUpToBits(rows, 6), network.Alignment()),
          RoundUpToBits(std::ssize(frames), network.Pools() || recurrent ? 4 : 1), RoundUpToBits(most_labels, 1),
          recurrent ? RoundUpToBits(std::ranges::max(frames), 5) : 0};
}

std::vector<UtteranceRange> CutIntoBatches(const Network& network, std::span<const int64_t> frames, int64_t rows) {
  int64_t total = 0;
  for (const int64_t length : frames) total += RowsInBatch(network, length);
  const int64_t even_rows = total == 0 ? 1 : CeilDiv(total, CeilDiv(total, rows));

  // An utterance goes to the batch in which its middle falls.
  std::vector<UtteranceRange> batches;
  int64_t start = 0;
  int64_t current = -1;
  for (size_t i = 0; i < frames.size(); ++i) {
    const int64_t size = RowsInBatch(network, frames[i]);
    const int64_t batch = (start + size / 2) / even_rows;
    if (std::exchange(current, batch) != batch) batches.push_back({i, 0});
    ++batches.back().count;
    start += size;
  }
  return batches;
}

BatchIndex::BatchIndex(const Network& network, const Loss* loss, const BatchShape& shape) : shape_(shape) {
  for (const Framing& framing : network.framings()) {
    const int64_t rows = framing.pooled ? shape.utterances : shape.rows / framing.period;
    sections_.push_back(
        {rows, CeilDiv(shape.longest, framing.period), size_, size_ + 1, size_ + 1 + 2 * shape.utterances});
    size_ = sections_.back().utterance_of_row + rows;
  }
  loss_shape_ = {sections_[network.output().framing].rows, shape.utterances, shape.labels, network.output().dim};
  label_count_ = size_;
  if (loss != nullptr) size_ = targets() + loss->TargetSize(loss_shape_);
}

Frames BatchIndex::FramesAt(const int32_t* index, int framing) const {
  const Section& at = sections_[framing];
  return {index + at.utterance_of_row, reinterpret_cast<const RowSpan*>(index + at.spans), shape_.utterances,
          index + at.count, at.longest};
}

Batch::Batch(const Network& network, const Loss* loss, Device& device)
    : network_(network), loss_(loss), device_(device), copied_(device.NewEvent()) {}

Batch::~Batch() { WaitUnlessFailed(*copied_); }

void WaitUnlessFailed(const Event& copied) noexcept {
  try {
    copied.Wait();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a device that has failed copies nothing more.
  }
}

template <class T>
VectorView<T> Batch::Stage(MemoryPool::Block& block, int64_t size) {
  const size_t bytes = size * sizeof(T);
  // Page-locking is slow, so room is left for the batches to come.
  if (block == nullptr || block.get_deleter().bytes < bytes)
    block = device_.StagingMemory().Allocate(bytes + bytes / 4);
  return {Device::Cpu(), reinterpret_cast<T*>(block.get()), size};
}

void Batch::Arrange(std::span<const int64_t> frames, std::span<const Labels> labels) {
  if (frames.empty()) throw Error("a batch needs an utterance");
  if (loss_ != nullptr && labels.size() != frames.size()) {
    throw Error(fmt::format("a batch has {} utterances but labels for {}", frames.size(), labels.size()));
  }
  shape_ = ShapeOfBatch(network_, frames, labels);
  input_rows_.clear();
  int64_t begin = network_.Margin();
  for (const int64_t length : frames) {
    input_rows_.push_back({static_cast<int32_t>(begin), static_cast<int32_t>(begin + length)});
    begin += RowsInBatch(network_, length);
  }

  const BatchIndex layout(network_, loss_, shape_);
  copied_->Wait();
  features_ = {};
  index_ = Stage<int32_t>(index_memory_, layout.size());
  WriteFrames(layout);
  if (loss_ != nullptr) WriteTargets(layout, labels);
}

void Batch::WriteFrames(const BatchIndex& layout) {
  int32_t* index = index_.data();
  const int framings = static_cast<int>(network_.framings().size());
  for (int framing = 0; framing < framings; ++framing) {
    const BatchIndex::Section& at = layout.section(framing);
    std::fill(index + at.count, index + at.utterance_of_row, 0);
    std::fill_n(index + at.utterance_of_row, at.rows, -1);
  }
  output_rows_.clear();
  for (int32_t utterance = 0; utterance < std::ssize(input_rows_); ++utterance) {
    const std::vector<RowSpan> spans = network_.Spans(input_rows_[utterance], utterance);
    output_rows_.push_back(spans[network_.output().framing]);
    if (std::ranges::any_of(spans, [](RowSpan span) { return span.size() <= 0; })) {
      throw Error(fmt::format("an utterance of {} frames is too short for the network", input_rows_[utterance].size()));
    }
    for (int framing = 0; framing < framings; ++framing) {
      const BatchIndex::Section& at = layout.section(framing);
      const RowSpan span = spans[framing];
      index[at.count] += span.size();
      reinterpret_cast<RowSpan*>(index + at.spans)[utterance] = span;
      std::fill_n(index + at.utterance_of_row + span.begin, span.size(), utterance);
    }
  }
}

void Batch::WriteTargets(const BatchIndex& layout, std::span<const Labels> labels) {
  int32_t count = 0;
  for (const Labels own : labels) count += loss_->CountLabels(own, network_.output().dim);
  index_.data()[layout.label_count()] = std::max(count, 1);
  loss_->EncodeTargets(layout.loss_shape(), labels, output_rows_, index_.data() + layout.targets());
}

std::span<float> Batch::Features(size_t utterance) {
  const int64_t dim = network_.input().dim;
  const RowSpan rows = input_rows_.at(utterance);
  if (features_.data() == nullptr) features_ = Stage<float>(feature_memory_, shape_.rows * dim);
  return {features_.data() + rows.begin * dim, static_cast<size_t>(rows.size() * dim)};
}

void Batch::CopyTo(VectorView<float> features, VectorView<int32_t> index) const {
  if (features.data() != nullptr) Copy(features_, features.Range(0, features_.size()), CopyMode::kQueued);
  Copy(index_, index.Range(0, index_.size()), CopyMode::kQueued);
  copied_->Record();
}

}  // namespace senone
