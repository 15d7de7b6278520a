#include "bin/kaldi/common/trainer-options.h"

namespace senone {

void AddShufflerOptions(KaldiOptions& options, ShufflerOptions& shuffler) {
  options.Option("minibatch-size", &shuffler.minibatch_size, "frames in each update");
  options.Option("randomizer-size", &shuffler.buffer_size, "frames that are shuffled together");
  options.Option("randomizer-seed", &shuffler.seed, "for the shuffling");
}

TrainerOptions::TrainerOptions(KaldiOptions& options) : options_(options), device_(options, "yes") {
  options.Option("learn-rate", &request.sgd.rate, "multiplies the sum of the frames' gradients");
  options.Option("momentum", &request.sgd.momentum, "the share of the last step that is added to the next");
  options.Option("l1-penalty", &request.sgd.l1_penalty, "for each frame, on the weights' magnitudes");
  options.Option("l2-penalty", &request.sgd.l2_penalty, "for each frame, on the weights' squares");
  options.Option("binary", &request.binary, "write the binary form");
  options.Option("cross-validate", &cross_validate_, "only measure the loss, and take no MODEL-OUT");
  options.Option("feature-transform", &request.feature_transform,
                 "a fixed model that each utterance goes through first");
  options.Option("frame-weights", &request.tables.frame_weights, "a table of vectors, with a weight for each frame");
  options.Option("objective-function", &request.objective, "xent, mse, or multitask,TYPE,COLUMNS,WEIGHT,...");
  options.Option("length-tolerance", &request.tables.length_tolerance,
                 "lengths that differ by less are cut to the shortest; others are skipped");
  options.Option("loss-report-frames", &request.loss_report_frames,
                 "log the loss after this many frames, or 0 for never");
  options.Option("randomize", &randomize, "shuffle the frames; only nnet-train-frmshuff heeds it");
}

int TrainerOptions::Run(const DeviceOptions::Work& train) {
  const std::vector<std::string> arguments = options_.Parse(3, 4);
  if (arguments.size() != (cross_validate_ ? 3 : 4)) options_.RejectArgumentCount();
  request.tables.features = arguments[0];
  request.tables.targets = arguments[1];
  request.model_in = arguments[2];
  // To Kaldi, an empty name is standard output.
  if (!cross_validate_) request.model_out = arguments[3].empty() ? "-" : arguments[3];
  device_.Run(train);
  return 0;
}

}  // namespace senone
