#include "src/bench/train-bench.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <random>

#include "cudamatrix/cu-rand.h"
#include "cudamatrix/error.h"
#include "nnet/losses/cross-entropy.h"
#include "nnet/losses/ctc.h"
#include "nnet/network-file.h"
#include "nnet/trainer.h"

namespace senone {

/// The files in networks/, which are compiled in.
std::vector<NetworkFile> BenchNetworks();

namespace {

constexpr OptimizerOptions kSgd{.kind = OptimizerOptions::Kind::kSgd, .momentum = 0};
constexpr OptimizerOptions kMomentum{.kind = OptimizerOptions::Kind::kSgd};
constexpr OptimizerOptions kAdamW{.schedule = {.peak = 1e-4F}, .weight_decay = 0.01F};

constexpr std::array kWorkloads = {
    Workload{"dnn-256", "dnn", 1, 256, 440, 3456, 0, kSgd},
    Workload{"dnn-4096", "dnn", 1, 4096, 440, 3456, 0, kSgd},
    Workload{"xvector", "xvector", 64, 300, 40, 7328, 0, kMomentum},
    Workload{"tdnnf-ctc", "tdnnf", 64, 600, 80, 512, 30, kAdamW},
};

void FillAtRandom(const Workload& workload, const Network& network, Batch& batch) {
  std::mt19937 random(1);
  std::uniform_int_distribution<int32_t> any_label(workload.ctc_labels > 0 ? 1 : 0,
                                                   static_cast<int32_t>(workload.classes) - 1);
  std::vector<std::vector<int32_t>> labels(workload.utterances);
  for (auto& utterance : labels) {
    utterance.resize(workload.ctc_labels > 0 ? workload.ctc_labels : network.OutputFrames(workload.frames));
    std::ranges::generate(utterance, [&] { return any_label(random); });
  }
  batch.Arrange(std::vector(workload.utterances, workload.frames), std::vector<Labels>(labels.begin(), labels.end()));
  CuRand gaussian(Device::Cpu(), 1);
  for (size_t i = 0; i < labels.size(); ++i)
    gaussian.RandGaussian(VectorView(Device::Cpu(), batch.Features(i).data(), std::ssize(batch.Features(i))));
}

}  // namespace

std::span<const Workload> Workloads() { return kWorkloads; }

StepTime TimeWorkload(const Workload& workload, Device& device, ElementType precision, double seconds) {
  const std::vector<NetworkFile> files = BenchNetworks();
  const Network network =
      std::ranges::find(files, workload.network, &NetworkFile::name)->Build(workload.input_dim, workload.classes);
  Parameters parameters(network, device, precision);
  parameters.Initialize(1);
  const Ctc ctc;
  const CrossEntropy cross_entropy;
  const Loss& loss = workload.ctc_labels > 0 ? static_cast<const Loss&>(ctc) : cross_entropy;
  Batch batch(network, &loss, device);
  FillAtRandom(workload, network, batch);
  Trainer trainer(network, parameters, loss, workload.optimizer);
  trainer.Load(batch);

  const auto seconds_per_step = [&](int64_t steps) {
    device.Synchronize();
    const auto start = std::chrono::steady_clock::now();
    for (int64_t step = 0; step < steps; ++step) trainer.Step();
    device.Synchronize();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / static_cast<double>(steps);
  };
  seconds_per_step(device.properties().is_gpu ? 16 : 1);  // Loads kernels, makes graphs and touches memory.
  std::array<double, 5> timings{};
  const auto steps = std::max<int64_t>(std::llround(seconds / timings.size() / seconds_per_step(1)), 1);
  for (double& timing : timings) timing = seconds_per_step(steps);
  if (!std::isfinite(trainer.Totals().loss)) throw Error(fmt::format("{}: the loss is not finite", workload.name));
  std::ranges::sort(timings);
  return {1e3 * timings[timings.size() / 2], network.NumWeights()};
}

}  // namespace senone
