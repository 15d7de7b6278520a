#include "bin/kaldi/common/kaldi-tool.h"
#include "bin/kaldi/common/trainer-options.h"

namespace senone {
namespace {

int Run(KaldiOptions& options) {
  TrainerOptions trainer(options);
  trainer.request.tables.max_frames = 6000;
  options.Option("max-frames", &trainer.request.tables.max_frames, "skip longer utterances");
  return trainer.Run([&](Device& device, ElementType precision) {
    TrainOnWholeUtterances(trainer.request, std::nullopt, device, precision);
  });
}

const KaldiTool kTool("nnet-train-perutt", TrainerOptions::kArguments,
                      "Trains for one epoch, on one utterance at a time.", Run);

}  // namespace
}  // namespace senone
