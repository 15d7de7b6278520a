#include "bin/kaldi/common/kaldi-tool.h"
#include "bin/kaldi/common/trainer-options.h"

namespace senone {
namespace {

int Run(KaldiOptions& options) {
  TrainerOptions trainer(options);
  StreamOptions streams;
  options.Option("num-streams", &streams.streams, "utterances in a batch");
  options.Option("batch-size", &streams.frames, "frames of each in a batch, and so how far back a gradient goes");
  return trainer.Run(
      [&](Device& device, ElementType precision) { TrainOnStreams(trainer.request, streams, device, precision); });
}

const KaldiTool kTool("nnet-train-multistream", TrainerOptions::kArguments,
                      "Trains a recurrent model for one epoch, on short stretches of several utterances at once.", Run);

}  // namespace
}  // namespace senone
