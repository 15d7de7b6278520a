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
  CmvnModelOptions cmvn;
  options.Option("binary", &binary, "write the binary form");
  options.Option("std-dev", &cmvn.deviation, "the standard deviation of the model's outputs");
  options.Option("var-floor", &cmvn.variance_floor, "smaller variances are raised to this");
  options.Option("learn-rate-coef", &cmvn.rate_coef, "the factor of both components' learning rate");
  const std::vector<std::string> arguments = options.Parse(2);
  HostMatrix<double> statistics;
  WithErrorLabel(arguments[0], [&] { ObjectReader().ReadAt(arguments[0], statistics); });
  WriteNnet1(WithErrorLabel(arguments[0], [&] { return ModelFromCmvn(statistics, cmvn); }), arguments[1], binary);
  KaldiLog("Wrote the normalising model to " + arguments[1]);
  return 0;
}

const KaldiTool kTool("cmvn-to-nnet", "STATISTICS MODEL-OUT",
                      "Makes a model that normalises the mean and variance of features.", Run);

}  // namespace
}  // namespace senone
