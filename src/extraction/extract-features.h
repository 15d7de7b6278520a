#pragma once

#include <cstdint>
#include <string>

#include "src/features/fbank.h"

namespace senone {

/// What Kaldi's compute-fbank-feats and compute-mfcc-feats are told, with their defaults.
struct ExtractionRequest {
  /// Specifiers. The last three may be empty.
  std::string waves;
  std::string features;
  std::string durations;
  /// Warp factors by utterance, or by speaker if `speakers` is given.
  std::string warps;
  std::string speakers;

  FbankOptions fbank{.num_bins = 23, .high_frequency = 0, .snip_edges = true};
  FbankVariant variant{.dither = 1};
  /// -1 expects only one.
  int channel = -1;
  float least_seconds = 0;
  bool subtract_mean = false;
  bool allow_downsampling = false;
  bool allow_upsampling = false;
  bool write_htk = false;
};

struct ExtractionCounts {
  int64_t read = 0;
  int64_t written = 0;
};

/// Writes a table of features from a table of audio, in its order, and warns of each utterance that it leaves out. An
/// utterance's dither is seeded by its key, so the result does not depend on the threads or on how a table is split.
ExtractionCounts ExtractFeatures(const ExtractionRequest& request);

}  // namespace senone
