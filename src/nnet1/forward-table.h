#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "cudamatrix/io/kaldi-io.h"
#include "nnet/network.h"
#include "nnet/parameters.h"
#include "src/nnet1/final-scores.h"

namespace senone {

struct ForwardStage {
  const Network& network;
  Parameters& parameters;
};

struct ForwardJob {
  /// At least one, each feeding the next, all on one device. Each has its own precision.
  std::vector<ForwardStage> stages;
  /// If set, it changes the values of each utterance's features. It runs on the thread that reads them.
  std::function<void(HostMatrix<float>&)> prepare = {};
  FinalScoreOptions scores = {};
  /// Gives each input frame the nearest output, where the last stage subsamples or drops frames.
  bool keep_frame_rate = false;
};

struct ForwardTotals {
  int64_t utterances = 0;
  int64_t frames = 0;
};

/// Features that come from elsewhere than a table.
struct ForwardSource {
  /// It gives false if no more are wanted.
  using Sink = std::function<bool(const std::string& key, HostMatrix<float> features)>;

  /// For messages.
  std::string name;
  std::function<void(const Sink&)> read;
};

/// Runs the stages on each matrix of a table, and writes the results in the same order. Utterances share batches, while
/// other threads read and write. Features or results that are not finite are an error that names the key.
ForwardTotals ForwardTable(const ForwardJob& job, std::string_view rspecifier, std::string_view wspecifier);
ForwardTotals ForwardTable(const ForwardJob& job, const ForwardSource& source, std::string_view wspecifier);

}  // namespace senone
