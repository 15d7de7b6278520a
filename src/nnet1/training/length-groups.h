#pragma once

#include <cstdint>
#include <deque>
#include <map>

#include "src/nnet1/c-random.h"
#include "src/nnet1/training/labelled-reader.h"

namespace senone {

struct LengthGroupLimits {
  int utterances;
  /// With each utterance counted at the length of the longest.
  int frames;
};

/// Puts utterances into batches of like length. While they all fit in its buffer, the batches are Kaldi's.
class LengthGroups {
 public:
  /// The reader must outlive it.
  LengthGroups(LabelledReader& reader, LengthGroupLimits limits) : reader_(reader), limits_(limits) {}

  /// False after the last. It sets `ends_batch`.
  bool Next(LabelledUtterance& utterance);

 private:
  void Refill();
  int64_t DrawLength();

  LabelledReader& reader_;
  LengthGroupLimits limits_;
  CRandom random_{1};
  std::map<int64_t, std::deque<LabelledUtterance>> by_length_;
  int64_t bytes_ = 0;
  bool read_all_ = false;
  // Of the batch in hand.
  int64_t wanted_length_ = 0;
  int64_t taken_ = 0;
  int64_t longest_ = 0;
};

}  // namespace senone
