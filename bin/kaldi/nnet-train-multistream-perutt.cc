#include "bin/kaldi/common/kaldi-tool.h"
#include "bin/kaldi/common/trainer-options.h"

namespace senone {
namespace {

int Run(KaldiOptions& options) {
  TrainerOptions trainer(options);
  int streams = 20;
  int& max_frames = trainer.request.tables.max_frames = 8000;
  options.Option("num-streams", &streams, "the most utterances in a batch");
  options.Option("max-frames", &max_frames, "the most frames in a batch, with each utterance as long as the longest");
  return trainer.Run([&](Device& device, ElementType precision) {
    TrainOnWholeUtterances(trainer.request, LengthGroupLimits{streams, max_frames}, device, precision);
  });
}

const KaldiTool kTool("nnet-train-multistream-perutt", TrainerOptions::kArguments,
                      "Trains a recurrent model for one epoch, on groups of whole utterances of like length.", Run);

}  // namespace
}  // namespace senone
