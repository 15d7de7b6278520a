#pragma once

#include <vector>

#include "nnet/optimizers/gradient-exchange.h"
#include "src/training/batch-source.h"

namespace senone {

/// What one rank does in a step.
struct Hand {
  /// At least one.
  std::vector<Draws> parts;
  StepShare share;
};

/// Splits each step's batch into parts of about equal work, the same number for each rank. The parts depend only on
/// how many there are in all, so one process that takes N parts does what N ranks do with one each.
struct Dealer {
  Hand Deal(const Draws& batch) const;
  /// Whether a rank has only one part, even of a batch that is a little longer than was asked.
  bool Fits() const { return part_rows * ranks >= batch_rows; }

  const Network& network;
  /// In rows of the network's input: what a batch was cut to have, and about the most that a part may.
  int64_t batch_rows;
  int64_t part_rows;
  int rank = 0;
  int ranks = 1;
};

}  // namespace senone
