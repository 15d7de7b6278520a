#include "bin/kaldi/common/compute-features.h"
#include "bin/kaldi/common/kaldi-tool.h"

namespace senone {
namespace {

int Run(KaldiOptions& options) {
  ExtractionRequest request;
  request.variant.use_energy = true;
  FbankVariant::Cepstra& cepstra = request.variant.cepstra.emplace(FbankVariant::Cepstra{.count = 13, .lifter = 22});
  options.Option("num-ceps", &cepstra.count, "coefficients to keep, counting C0");
  options.Option("cepstral-lifter", &cepstra.lifter, "how much to raise the later coefficients; 0 for not at all");
  return ComputeFeatures(options, request);
}

const KaldiTool kTool("compute-mfcc-feats", "WAV-RSPECIFIER FEATS-WSPECIFIER",
                      "Turns a table of 16-bit WAV files into a table of mel cepstra.", Run);

}  // namespace
}  // namespace senone
