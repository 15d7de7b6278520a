#pragma once

#include "bin/kaldi/common/kaldi-options.h"
#include "src/extraction/extract-features.h"

namespace senone {

/// Adds the options that filterbanks and cepstra share to those bound to `request` already, and runs the tool.
int ComputeFeatures(KaldiOptions& options, ExtractionRequest& request);

}  // namespace senone
