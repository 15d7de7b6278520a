#pragma once

#include <cstdint>
#include <memory>
#include <random>
#include <vector>

#include "cudamatrix/cu-matrix.h"

namespace senone {

class UtteranceSource;

struct ShufflerOptions {
  int minibatch_size = 256;
  /// Utterances are added until the buffer has more frames than this.
  int buffer_size = 32768;
  int seed = 777;
  bool shuffle = true;
};

/// Minibatches of frames from many utterances, drawn from a buffer on the device. Frames of weight zero are left out.
/// The host never waits for the device.
class FrameShuffler {
 public:
  /// The source must outlive it. Throws unless the sizes are positive.
  FrameShuffler(UtteranceSource& source, const ShufflerOptions& options);
  FrameShuffler(const FrameShuffler&) = delete;
  FrameShuffler& operator=(const FrameShuffler&) = delete;
  ~FrameShuffler();

  /// Moves to the next minibatch and gives its frames, or 0 after the last. Only the last may be short.
  int64_t Next();
  /// Queues the copy of the minibatch's features.
  void CopyFeaturesTo(MatrixView<float> rows) const;
  /// Adds the minibatch's frames, as FrameObjective takes them.
  void AppendLabels(std::vector<int32_t>& labels) const;

 private:
  struct Frame {
    /// In `buffer_`.
    int32_t row;
    int32_t word_count;
    int64_t first_word;
  };

  void Refill();
  void KeepRemainder();
  void MakeRoom(int64_t rows);
  void SendOrder();
  void Gather(int64_t first, MatrixView<float> rows) const;

  UtteranceSource& source_;
  ShufflerOptions options_;
  std::mt19937_64 random_;
  CuMatrix<float> buffer_;
  int64_t rows_used_ = 0;
  /// In the order of their use.
  std::vector<Frame> frames_;
  std::vector<int32_t> words_;
  /// The frames' rows, on the device, and on their way there.
  CuVector<int32_t> order_;
  MemoryPool::Block staged_order_;
  std::unique_ptr<Event> order_sent_;
  // The minibatch, among `frames_`.
  int64_t first_ = 0;
  int64_t count_ = 0;
};

}  // namespace senone
