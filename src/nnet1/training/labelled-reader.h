#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cudamatrix/io/kaldi-io.h"
#include "src/tables/posterior.h"
#include "src/tables/random-access-table-reader.h"

namespace senone {

/// A trainer's tables, as specifiers, and its rules for what it takes from them.
struct TrainingTables {
  std::string features;
  /// These three may be empty.
  std::string targets;
  std::string frame_weights;
  std::string utterance_weights;
  /// Lengths that differ by less are cut to the shortest.
  int length_tolerance = 5;
  int max_frames = std::numeric_limits<int>::max();
};

struct UtteranceCounts {
  int64_t done = 0;
  int64_t without_targets = 0;
  int64_t other_errors = 0;
};

/// An utterance's frames as FrameObjective takes them.
struct FrameLabels {
  /// `count` frames from `first` on.
  std::span<const int32_t> Words(int64_t first, int64_t count) const {
    return {words.begin() + starts[first], words.begin() + starts[first + count]};
  }

  std::vector<int32_t> words;
  /// Of each frame's words, and then their count.
  std::vector<int64_t> starts;
  std::vector<float> weights;
};

struct LabelledUtterance {
  HostMatrix<float> features;
  FrameLabels labels;
  /// Whether it is the last of a batch, for a trainer that groups whole utterances.
  bool ends_batch = false;
};

/// Reads features in their order, with their targets and weights.
class LabelledReader {
 public:
  LabelledReader(const TrainingTables& tables, int64_t feature_dim, int64_t classes);

  /// False after the last. It warns of an utterance that it leaves out. Throws, with the key, for values that are wrong
  /// or not finite.
  bool Next(LabelledUtterance& utterance);
  const UtteranceCounts& counts() const { return counts_; }

 private:
  bool Label(LabelledUtterance& utterance);
  /// Gives false.
  bool Skip(const std::string& reason, int64_t& count) const;
  void EncodeFrames(const Posterior* targets, FrameLabels& labels) const;

  TrainingTables tables_;
  int64_t feature_dim_;
  int64_t classes_;
  TableReader features_;
  std::optional<RandomAccessTableReader<Posterior>> targets_;
  std::optional<RandomAccessTableReader<std::vector<float>>> frame_weights_;
  std::optional<RandomAccessTableReader<float>> utterance_weights_;
  UtteranceCounts counts_;
};

}  // namespace senone
