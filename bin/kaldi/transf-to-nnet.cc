#include "bin/kaldi/common/kaldi-tool.h"
#include "src/io/kaldi-log.h"
#include "src/nnet1/conversions.h"
#include "src/nnet1/model-file.h"
#include "src/tables/read-object.h"

namespace senone {
namespace {

int Run(KaldiOptions& options) {
  bool binary = false;
  options.Option("binary", &binary, "write the binary form");
  const std::vector<std::string> arguments = options.Parse(2);
  HostMatrix<float> matrix;
  ReadObject(arguments[0], matrix);
  WriteNnet1(ModelFromMatrix(std::move(matrix)), arguments[1], binary);
  KaldiLog("Wrote the linear model to " + arguments[1]);
  return 0;
}

const KaldiTool kTool("transf-to-nnet", "MATRIX MODEL-OUT", "Makes a model that multiplies each frame by a matrix.",
                      Run);

}  // namespace
}  // namespace senone
