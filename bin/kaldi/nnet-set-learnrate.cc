#include "bin/kaldi/common/kaldi-tool.h"
#include "src/io/error-label.h"
#include "src/nnet1/edits.h"
#include "src/nnet1/integer-list.h"
#include "src/nnet1/layer-types.h"
#include "src/nnet1/model-file.h"

namespace senone {
namespace {

int Run(KaldiOptions& options) {
  bool binary = true;
  std::string components;
  float both = 1;
  float weights = 1;
  float biases = 1;
  options.Option("binary", &binary, "write the binary form");
  options.Option("components", &components, "which ones, from 1, such as 1:3 for those two; all if empty");
  options.Option("coef", &both, "the factor for weights and biases");
  options.Option("weight-coef", &weights, "a further factor for weights");
  options.Option("bias-coef", &biases, "a further factor for biases");
  const std::vector<std::string> arguments = options.Parse(2);
  const std::vector<int32_t> numbers = components.empty() ? std::vector<int32_t>() : ParseIntegerList(components);
  Nnet1Model model = ReadNnet1(arguments[0]);
  WithErrorLabel(arguments[0], [&] { SetRateCoefs(both * weights, both * biases, numbers, model); });
  WriteNnet1(model, arguments[1], binary);
  return 0;
}

const KaldiTool kTool("nnet-set-learnrate", "MODEL-IN MODEL-OUT",
                      "Sets the factors by which components' learning rates differ from the trainer's.", Run);

}  // namespace
}  // namespace senone
