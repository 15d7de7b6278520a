#include "bin/kaldi/common/kaldi-tool.h"
#include "src/io/error-label.h"
#include "src/io/kaldi-log.h"
#include "src/nnet1/edits.h"
#include "src/nnet1/integer-list.h"
#include "src/nnet1/layer-types.h"
#include "src/nnet1/model-file.h"

namespace senone {
namespace {

int Run(KaldiOptions& options) {
  bool binary = true;
  int from_start = 0;
  int from_end = 0;
  float dropout_rate = -1;
  std::string nested;
  options.Option("binary", &binary, "write the binary form");
  options.Option("remove-first-components", &from_start, "how many components to leave out at the start");
  options.Option("remove-last-components", &from_end, "how many components to leave out at the end");
  options.Option("remove-first-layers", &from_start, "the old name of --remove-first-components");
  options.Option("remove-last-layers", &from_end, "the old name of --remove-last-components");
  options.Option("dropout-rate", &dropout_rate, "a new rate for every dropout, or -1 to keep them");
  options.Option("from-parallel-component", &nested, "take only this nested model: [COMPONENT:]MODEL, from 1");
  const std::vector<std::string> arguments = options.Parse(2);
  Nnet1Model model = ReadNnet1(arguments[0]);
  WithErrorLabel(arguments[0], [&] {
    if (!nested.empty()) model = NestedModel(model, ParseIntegerList(nested));
    RemoveLayers(from_start, from_end, model);
  });
  if (dropout_rate != -1) SetDropoutRate(dropout_rate, model);
  WriteNnet1(model, arguments[1], binary);
  KaldiLog("Wrote the model to " + arguments[1]);
  return 0;
}

const KaldiTool kTool("nnet-copy", "MODEL-IN MODEL-OUT", "Copies a model or a part of it, and can change its form.",
                      Run);

}  // namespace
}  // namespace senone
