#include <chrono>
#include <optional>

#include <fmt/core.h>

#include "bin/kaldi/common/kaldi-device-options.h"
#include "bin/kaldi/common/kaldi-tool.h"
#include "src/inference/forward-hybrid.h"
#include "src/io/error-label.h"
#include "src/io/kaldi-log.h"
#include "src/nnet1/device-model.h"
#include "src/nnet1/forward-table.h"
#include "src/nnet1/layer-types.h"
#include "src/nnet1/model-file.h"
#include "src/tables/object-reader.h"

namespace senone {
namespace {

std::vector<float> ReadPriorOffsets(const std::string& counts_file, const PriorOptions& priors) {
  std::vector<double> counts;
  return WithErrorLabel(counts_file, [&] {
    ObjectReader().ReadAt(counts_file, counts);
    return PriorOffsets(counts, priors);
  });
}

Nnet1OnDevice LoadModel(const std::string& name, bool no_softmax, Device& device, ElementType precision) {
  const Nnet1Model model = ReadNnet1(name);
  if (model.layers.empty()) throw Error(name + ": the model has no components");
  TranslationOptions options;
  if (no_softmax) options.without_softmax = SoftmaxRanges(model);
  if (no_softmax && options.without_softmax.empty()) KaldiWarning("--no-softmax, but the model ends in no softmax");
  return {model, options, device, precision};
}

void LogSpeed(const std::function<ForwardTotals()>& forward) {
  const auto start = std::chrono::steady_clock::now();
  const ForwardTotals done = forward();
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  KaldiLog(fmt::format("Done {} files in {:g}min, (fps {:g})", done.utterances, seconds / 60,
                       static_cast<double>(done.frames) / seconds));
}

int Run(KaldiOptions& options) {
  std::string transform_name;
  std::string counts_file;
  bool no_softmax = false;
  PriorOptions priors;
  ForwardJob job;
  options.Option("feature-transform", &transform_name, "a model that the features go through first, in float32");
  options.Option("no-softmax", &no_softmax, "leave out a final softmax, which changes no decoder's choices");
  options.Option("apply-log", &job.scores.apply_log, "take the logarithm of the outputs");
  options.Option("class-frame-counts", &counts_file,
                 "a vector of each class's frames; their log priors are subtracted");
  options.Option("prior-scale", &priors.scale, "the factor of the log priors");
  options.Option("prior-floor", &priors.floor, "classes with a smaller prior are ruled out");
  KaldiDeviceOptions device_options(options, "no");
  const std::vector<std::string> arguments = options.Parse(3);
  if (no_softmax && job.scores.apply_log) throw Error("--no-softmax and --apply-log exclude each other");
  if (!counts_file.empty()) job.scores.offsets = ReadPriorOffsets(counts_file, priors);

  const bool is_hybrid = Model::IsAt(arguments[0]);
  if (is_hybrid && !transform_name.empty())
    throw Error("--feature-transform is for nnet1 models; a Senone model normalises its own input");

  device_options.Run([&](Device& device, ElementType precision) {
    if (is_hybrid) {
      Model model = Model::Load(arguments[0], Task::kHybrid, device, precision);
      const ClassCounts& counts = std::get<ClassCounts>(model.outputs);
      if (counts_file.empty()) job.scores.offsets = PriorOffsets({counts.begin(), counts.end()}, priors);
      return LogSpeed([&] { return ForwardHybrid(model, job.scores.offsets, arguments[1], arguments[2]); });
    }
    std::optional<Nnet1OnDevice> transform;
    if (const Nnet1Model model = transform_name.empty() ? Nnet1Model{} : ReadNnet1(transform_name);
        !model.layers.empty()) {
      transform.emplace(model, TranslationOptions{}, device, ElementType::kFloat);
      job.stages.push_back({transform->network(), transform->parameters});
    }
    Nnet1OnDevice model = LoadModel(arguments[0], no_softmax, device, precision);
    job.stages.push_back({model.network(), model.parameters});
    LogSpeed([&] { return ForwardTable(job, arguments[1], arguments[2]); });
  });
  return 0;
}

const KaldiTool kTool("nnet-forward", "MODEL RSPECIFIER WSPECIFIER",
                      "Runs a model on each matrix of features. A model from 'senone train --targets' gives "
                      "log-likelihoods, and also takes a data directory.",
                      Run);

}  // namespace
}  // namespace senone
