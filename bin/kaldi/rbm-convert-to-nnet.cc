#include "bin/kaldi/common/kaldi-tool.h"
#include "src/io/error-label.h"
#include "src/io/kaldi-log.h"
#include "src/nnet1/conversions.h"
#include "src/nnet1/layer-types.h"
#include "src/nnet1/model-file.h"

namespace senone {
namespace {

int Run(KaldiOptions& options) {
  bool binary = true;
  options.Option("binary", &binary, "write the binary form");
  const std::vector<std::string> arguments = options.Parse(2);
  Nnet1Model rbm = ReadNnet1(arguments[0]);
  WriteNnet1(WithErrorLabel(arguments[0], [&] { return ModelFromRbm(std::move(OnlyRbm(rbm))); }), arguments[1], binary);
  KaldiLog("Wrote the layers to " + arguments[1]);
  return 0;
}

const KaldiTool kTool("rbm-convert-to-nnet", "RBM MODEL-OUT",
                      "Turns an RBM into the layers that give its hidden units.", Run);

}  // namespace
}  // namespace senone
