#include "bin/kaldi/common/kaldi-tool.h"
#include "src/io/error-label.h"
#include "src/io/kaldi-log.h"
#include "src/nnet1/edits.h"
#include "src/nnet1/layer-types.h"
#include "src/nnet1/model-file.h"

namespace senone {
namespace {

int Run(KaldiOptions& options) {
  bool binary = true;
  options.Option("binary", &binary, "write the binary form");
  const std::vector<std::string> arguments = options.Parse(3, KaldiOptions::kAnyNumber);
  Nnet1Model model;
  for (size_t i = 0; i + 1 < arguments.size(); ++i) {
    Nnet1Model next = ReadNnet1(arguments[i]);
    WithErrorLabel(arguments[i], [&] { AppendModel(std::move(next), model); });
  }
  WriteNnet1(model, arguments.back(), binary);
  KaldiLog("Wrote the joined model to " + arguments.back());
  return 0;
}

const KaldiTool kTool("nnet-concat", "MODEL-IN MODEL-IN... MODEL-OUT", "Joins models, each feeding the next.", Run);

}  // namespace
}  // namespace senone
