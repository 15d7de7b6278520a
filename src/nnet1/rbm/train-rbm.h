#pragma once

#include <string>

#include "src/nnet1/training/frame-shuffler.h"

namespace senone {

/// The momentum rises in equal steps to its largest value, and the rate falls to make up for that.
struct RbmSchedule {
  float rate = 0.4F;
  float l2_penalty = 0.0002F;
  float first_momentum = 0.5F;
  float last_momentum = 0.9F;
  int steps = 40;
  int frames_per_step = 500000;
  /// Whether the last momentum applies from the second batch on, while the rate still follows the steps.
  bool jumps_to_last_momentum = true;
};

struct RbmRequest {
  std::string model_in;
  std::string features;
  std::string model_out;
  std::string feature_transform;
  RbmSchedule schedule;
  ShufflerOptions shuffler{.minibatch_size = 100};
  int epochs = 1;
  int max_frames = 6000;
  int loss_report_frames = 1800000;
  bool binary = false;
};

/// Trains, writes the model and logs the reconstructions' error.
void TrainRbm(const RbmRequest& request, Device& device, ElementType precision);

}  // namespace senone
