#include "bin/kaldi/common/kaldi-tool.h"
#include "bin/kaldi/common/trainer-options.h"
#include "src/nnet1/rbm/train-rbm.h"

namespace senone {
namespace {

int Run(KaldiOptions& options) {
  RbmRequest request;
  RbmSchedule& schedule = request.schedule;
  options.Option("learn-rate", &schedule.rate, "multiplies the mean gradient, together with 1 - momentum");
  options.Option("l2-penalty", &schedule.l2_penalty, "on the weights' squares");
  options.Option("momentum", &schedule.first_momentum, "the momentum at the start");
  options.Option("momentum-max", &schedule.last_momentum, "the momentum at the end");
  options.Option("momentum-steps", &schedule.steps, "how many steps lie between those");
  options.Option("momentum-step-period", &schedule.frames_per_step, "the frames in each such step");
  options.Option("with-bug", &schedule.jumps_to_last_momentum,
                 "use --momentum-max from the second batch on, while the rate follows the steps");
  options.Option("num-iters", &request.epochs, "how many times to go through the features");
  options.Option("feature-transform", &request.feature_transform,
                 "a fixed model that each utterance goes through first");
  options.Option("max-frames", &request.max_frames, "skip longer utterances");
  options.Option("loss-report-frames", &request.loss_report_frames,
                 "log the loss after this many frames, or 0 for never");
  options.Option("binary", &request.binary, "write the binary form");
  options.Option("randomize", &request.shuffler.shuffle, "shuffle the frames");
  AddShufflerOptions(options, request.shuffler);
  KaldiDeviceOptions device_options(options, "yes");
  const std::vector<std::string> arguments = options.Parse(3);
  request.model_in = arguments[0];
  request.features = arguments[1];
  request.model_out = arguments[2];
  device_options.Run([&](Device& device, ElementType precision) { TrainRbm(request, device, precision); });
  return 0;
}

const KaldiTool kTool("rbm-train-cd1-frmshuff", "RBM-IN RSPECIFIER RBM-OUT",
                      "Trains an RBM by contrastive divergence on minibatches of shuffled frames.", Run);

}  // namespace
}  // namespace senone
