#include "bin/kaldi/common/compute-features.h"
#include "bin/kaldi/common/kaldi-tool.h"

namespace senone {
namespace {

int Run(KaldiOptions& options) {
  ExtractionRequest request;
  options.Option("use-power", &request.variant.use_power, "filter the power spectrum; false filters its root");
  options.Option("use-log-fbank", &request.variant.use_log, "take the log of each filter's output");
  return ComputeFeatures(options, request);
}

const KaldiTool kTool("compute-fbank-feats", "WAV-RSPECIFIER FEATS-WSPECIFIER",
                      "Turns a table of 16-bit WAV files into a table of mel filterbank features.", Run);

}  // namespace
}  // namespace senone
