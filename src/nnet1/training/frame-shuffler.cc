#include "src/nnet1/training/frame-shuffler.h"

#include <fmt/core.h>

#include <algorithm>

#include "cudamatrix/ops/rearrange.h"
#include "src/nnet1/training/utterance-source.h"

namespace senone {

FrameShuffler::FrameShuffler(UtteranceSource& source, const ShufflerOptions& options)
    : source_(source),
      options_(options),
      random_(options.seed),
      buffer_(source.device(), 0, source.dim()),
      order_sent_(source.device().NewEvent()) {
  if (options.minibatch_size < 1 || options.buffer_size < 1) {
    throw Error(fmt::format("--minibatch-size is {} and --randomizer-size {}, but both must be positive",
                            options.minibatch_size, options.buffer_size));
  }
  // In order, a small buffer gives the same minibatches, and stays in the cache.
  if (!options.shuffle) options_.buffer_size = std::min(options.buffer_size, 8192);
}

FrameShuffler::~FrameShuffler() { WaitUnlessFailed(*order_sent_); }

int64_t FrameShuffler::Next() {
  first_ += count_;
  if (std::ssize(frames_) - first_ < options_.minibatch_size) Refill();
  return count_ = std::min<int64_t>(options_.minibatch_size, std::ssize(frames_) - first_);
}

void FrameShuffler::Gather(int64_t first, MatrixView<float> rows) const {
  GatherUncheckedRows(buffer_, order_.Range(first, rows.rows()), rows);
}

void FrameShuffler::CopyFeaturesTo(MatrixView<float> rows) const { Gather(first_, rows); }

void FrameShuffler::AppendLabels(std::vector<int32_t>& labels) const {
  for (const Frame& frame : std::span(frames_).subspan(first_, count_)) {
    const auto words = words_.begin() + frame.first_word;
    labels.insert(labels.end(), words, words + frame.word_count);
  }
}

void FrameShuffler::KeepRemainder() {
  rows_used_ = std::ssize(frames_) - first_;
  if (rows_used_ > 0) {
    const CuMatrix<float> remainder(source_.device(), rows_used_, buffer_.cols(), Contents::kUndefined);
    Gather(first_, remainder);
    Copy(remainder, buffer_.RowRange(0, rows_used_));
  }
  frames_.erase(frames_.begin(), frames_.begin() + std::exchange(first_, 0));
  std::vector<int32_t> kept;
  int32_t row = 0;
  for (Frame& frame : frames_) {
    const auto words = words_.begin() + frame.first_word;
    frame = {row++, frame.word_count, std::ssize(kept)};
    kept.insert(kept.end(), words, words + frame.word_count);
  }
  words_.assign(kept.begin(), kept.end());
}

void FrameShuffler::MakeRoom(int64_t rows) {
  if (rows <= buffer_.rows()) return;
  // The pool keeps what is given back, so the steps are few and large.
  const int64_t usual = options_.buffer_size + options_.buffer_size / 8;
  CuMatrix<float> larger(source_.device(), std::max(rows + rows / 4, std::min(16 * rows, usual)), buffer_.cols(),
                         Contents::kUndefined);
  Copy(buffer_.RowRange(0, rows_used_), larger.RowRange(0, rows_used_));
  buffer_ = std::move(larger);
}

void FrameShuffler::Refill() {
  const ProfileScope scope(source_.device(), "shuffling");
  KeepRemainder();
  while (std::ssize(frames_) <= std::max(options_.buffer_size, options_.minibatch_size)) {
    const std::optional<TransformedUtterance> utterance = source_.Next();
    if (!utterance) break;
    const FrameLabels& labels = utterance->labels;
    const int64_t rows = utterance->features.rows();
    const size_t frames_before = frames_.size();
    for (int64_t row = 0; row < rows; ++row) {
      if (labels.weights[row] == 0) continue;
      frames_.push_back({static_cast<int32_t>(rows_used_ + row), static_cast<int32_t>(labels.Words(row, 1).size()),
                         std::ssize(words_) + labels.starts[row]});
    }
    if (frames_.size() == frames_before) continue;
    words_.insert(words_.end(), labels.words.begin(), labels.words.end());
    MakeRoom(rows_used_ + rows);
    Copy(utterance->features, buffer_.RowRange(rows_used_, rows));
    rows_used_ += rows;
  }
  if (options_.shuffle) std::ranges::shuffle(frames_, random_);
  SendOrder();
}

void FrameShuffler::SendOrder() {
  const int64_t count = std::ssize(frames_);
  if (count == 0) return;
  Device& device = source_.device();
  order_sent_->Wait();
  if (order_.size() < count) {
    order_ = CuVector<int32_t>(device, 2 * count, Contents::kUndefined);
    staged_order_ = device.StagingMemory().Allocate(2 * count * sizeof(int32_t));
  }
  const VectorView staged(Device::Cpu(), reinterpret_cast<int32_t*>(staged_order_.get()), count);
  std::ranges::transform(frames_, staged.data(), &Frame::row);
  Copy(staged, order_.Range(0, count), CopyMode::kQueued);
  order_sent_->Record();
}

}  // namespace senone
