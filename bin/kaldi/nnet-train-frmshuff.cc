#include "bin/kaldi/common/kaldi-tool.h"
#include "bin/kaldi/common/trainer-options.h"

namespace senone {
namespace {

int Run(KaldiOptions& options) {
  TrainerOptions trainer(options);
  TrainingTables& tables = trainer.request.tables;
  tables.max_frames = 360000;
  ShufflerOptions shuffler;
  AddShufflerOptions(options, shuffler);
  options.Option("max-frames", &tables.max_frames, "skip longer utterances");
  options.Option("utt-weights", &tables.utterance_weights, "a table of numbers, with a weight for each utterance");
  return trainer.Run([&](Device& device, ElementType precision) {
    shuffler.shuffle = trainer.randomize;
    TrainOnShuffledFrames(trainer.request, shuffler, device, precision);
  });
}

const KaldiTool kTool("nnet-train-frmshuff", TrainerOptions::kArguments,
                      "Trains for one epoch on minibatches of shuffled frames.", Run);

}  // namespace
}  // namespace senone
