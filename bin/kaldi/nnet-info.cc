#include <cstdio>

#include "bin/kaldi/common/kaldi-tool.h"
#include "src/nnet1/model-file.h"
#include "src/nnet1/summary.h"

namespace senone {
namespace {

int Run(KaldiOptions& options) {
  std::fputs(Summarize(ReadNnet1(options.Parse(1)[0])).c_str(), stdout);
  return 0;
}

const KaldiTool kTool("nnet-info", "MODEL", "Prints a model's components and the statistics of its weights.", Run);

}  // namespace
}  // namespace senone
