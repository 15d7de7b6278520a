#include "src/training/choices.h"

#include <fmt/format.h>

#include <algorithm>

#include "src/reports/duration.h"

namespace senone {
namespace {

std::string Describe(const Examples& examples) {
  if (examples.empty()) return "none";
  size_t utterances = 1;
  for (size_t i = 1; i < examples.all.size(); ++i)
    utterances += examples.all[i].utterance != examples.all[i - 1].utterance ? 1 : 0;
  return fmt::format("{} utterances, {} speakers, {} of audio", utterances, CountSpeakers(examples.Utterances()),
                     FormatDuration(examples.Seconds()));
}

std::string Millions(int64_t weights) { return fmt::format("{:.2f}M weights", 1e-6 * static_cast<double>(weights)); }

int64_t FrozenWeights(const Parameters& parameters) {
  int64_t count = 0;
  for (const ParameterSpec& spec : parameters.specs()) count += spec.trained && spec.frozen ? spec.rows * spec.cols : 0;
  return count;
}

}  // namespace

void ReportChoices(const TrainingData& data, const Examples& validation, const Model& model,
                   const Parameters& parameters, const TrainingSettings& settings, RunReport& report) {
  report.Choose("training", Describe(data.training.examples));
  report.Choose("validation", Describe(validation));
  report.Choose("features", data.origin == Origin::kPublished
                                ? fmt::format("{} from the model's convolutions, computed once", data.front_end.Dim())
                                : Describe(data.front_end));
  const int64_t frozen = FrozenWeights(parameters);
  report.Choose("network", fmt::format("{}, {}, in {} on {}",
                                       data.request.init ? "from " + *data.request.init : model.network_file.name,
                                       Millions(model.network.NumWeights()), NameOf(parameters.precision()),
                                       parameters.device().properties().name));
  if (frozen > 0) report.Choose("frozen", Millions(frozen));
  std::vector<double> rising = data.speeds;
  std::ranges::sort(rising);
  const SpecAugmentOptions& masks = settings.masks;
  report.Choose("augmentation",
                fmt::format("speeds {:g}; {} masks of up to {} bins, {} masks a second of up to {} frames",
                            fmt::join(rising, ", "), masks.frequency_masks, masks.max_frequency_width,
                            masks.time_masks_per_second, masks.max_time_width));
  if (!data.corruption.empty()) report.Choose("corruption", data.corruption);
}

void ReportSchedule(const TrainingSettings& settings, const OptimizerOptions& optimizer, RunReport& report) {
  std::string schedule = fmt::format("{} epochs, {} steps of {} s of audio", settings.epochs,
                                     optimizer.schedule.total_steps, settings.batch_seconds);
  if (settings.part_seconds < settings.batch_seconds)
    schedule += fmt::format(", in parts of up to {} s", settings.part_seconds);
  if (optimizer.averaged_steps > 0)
    schedule += fmt::format("; weights averaged over the last {}", optimizer.averaged_steps);
  report.Choose("schedule", schedule);
  const float head_rate = optimizer.schedule.peak * optimizer.rate_factor.factor;
  report.Choose("optimiser",
                fmt::format("{}, rate {:g}{} after {} steps of warm-up, cosine decay, weight decay {}{}",
                            optimizer.kind == OptimizerOptions::Kind::kSgd     ? "SGD with momentum"
                            : optimizer.kind == OptimizerOptions::Kind::kAdamW ? "AdamW"
                                                                               : "natural gradient",
                            optimizer.schedule.peak,
                            optimizer.rate_factor.factor == 1 ? "" : fmt::format(" ({:g} for the head)", head_rate),
                            optimizer.schedule.warmup_steps, optimizer.weight_decay,
                            optimizer.decay_vectors ? "" : " on matrices"));
}

}  // namespace senone
