#include "bin/kaldi/common/kaldi-tool.h"
#include "src/io/kaldi-log.h"
#include "src/nnet1/model-file.h"
#include "src/nnet1/prototype.h"

namespace senone {
namespace {

int Run(KaldiOptions& options) {
  bool binary = true;
  int seed = 777;
  options.Option("binary", &binary, "write the binary form");
  options.Option("seed", &seed, "decides the weights");
  const std::vector<std::string> arguments = options.Parse(2);
  WriteNnet1(InitializeNnet1(arguments[0], seed), arguments[1], binary);
  KaldiLog("Wrote a new model to " + arguments[1]);
  return 0;
}

const KaldiTool kTool("nnet-initialize", "PROTOTYPE MODEL-OUT", "Makes a model with random weights from a prototype.",
                      Run);

}  // namespace
}  // namespace senone
