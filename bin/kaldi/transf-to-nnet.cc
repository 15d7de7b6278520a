#include "bin/kaldi/common/kaldi-tool.h"
#include "src/io/error-label.h"
#include "src/io/kaldi-log.h"
#include "src/nnet1/conversions.h"
#include "src/nnet1/layer-types.h"
#include "src/nnet1/model-file.h"
#include "src/tables/object-reader.h"

namespace senone {
namespace {

int Run(KaldiOptions& options) {
  bool binary = false;
  options.Option("binary", &binary, "write the binary form");
  const std::vector<std::string> arguments = options.Parse(2);
  HostMatrix<float> matrix;
  WithErrorLabel(arguments[0], [&] { ObjectReader().ReadAt(arguments[0], matrix); });
  WriteNnet1(ModelFromMatrix(std::move(matrix)), arguments[1], binary);
  KaldiLog("Wrote the linear model to " + arguments[1]);
  return 0;
}

const KaldiTool kTool("transf-to-nnet", "MATRIX MODEL-OUT", "Makes a model that multiplies each frame by a matrix.",
                      Run);

}  // namespace
}  // namespace senone
