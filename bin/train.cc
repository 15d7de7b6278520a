#include <fmt/core.h>

#include "bin/commands.h"
#include "bin/device-options.h"
#include "src/model/presets.h"
#include "src/training/train-recognizer.h"

namespace senone {

void TrainCommand(CommandLine& command_line) {
  TrainingRequest request;
  SpecAugmentOptions& masks = request.augmentation;
  std::string data;
  std::string out;
  std::optional<std::string> valid;
  std::string tokens = "auto";
  std::string optimizer = "adamw";
  std::string normalize = "auto";
  command_line.Describe(
      "Trains a speech recogniser with CTC. Settings with no default are chosen from the amount of data.");
  command_line.Positional("DATA", &data, "a Kaldi data directory with 'wav.scp' and 'text'");
  command_line.Positional("OUT", &out, "the folder for model.safetensors");
  command_line.Option("model", "NAME", &request.model, fmt::format("a TOML file, or a preset: {}", PresetNames()));
  command_line.Option("tokens", "KIND", &tokens, "words, characters or auto");
  command_line.Option("valid", "DATA", &valid, "validate on this, and train on all of DATA");
  command_line.Option("valid-share", "X", &request.valid_share, "else the share of DATA to hold out");
  command_line.Option("epochs", "N", &request.epochs, "passes over the data");
  command_line.Option("batch-seconds", "X", &request.batch_seconds, "audio in each step");
  command_line.Option("optimizer", "NAME", &optimizer, "adamw, or sgd with momentum");
  command_line.Option("learning-rate", "X", &request.learning_rate, "the rate after warm-up");
  command_line.Option("weight-decay", "X", &request.weight_decay, "each step shrinks weights by this times the rate");
  command_line.Option("speed-change", "X", &request.speed_change, "also train at speeds 1 - X and 1 + X");
  command_line.Option("frequency-masks", "N", &masks.frequency_masks, "SpecAugment's masks in each utterance");
  command_line.Option("frequency-mask-bins", "N", &masks.max_frequency_width, "their greatest width");
  command_line.Option("time-masks", "X", &masks.time_masks_per_second, "SpecAugment's masks in each second");
  command_line.Option("time-mask-frames", "N", &masks.max_time_width, "their greatest length");
  command_line.Option("normalize", "MEAN", &normalize, "subtract the mean of each utterance, of the corpus, or auto");
  command_line.Option("max-skipped", "X", &request.max_skipped_share,
                      "fail if a greater share of utterances is unusable");
  command_line.Option("seed", "N", &request.seed, "for the first weights, the order and the augmentation");
  DeviceOptions device_options(command_line);
  command_line.Parse();

  CheckChoice("tokens", tokens, {"auto", "words", "characters"});
  CheckChoice("optimizer", optimizer, {"adamw", "sgd"});
  CheckChoice("normalize", normalize, {"auto", "utterance", "corpus"});
  CheckBetween("valid-share", request.valid_share, 0, 0.5);
  CheckBetween("epochs", request.epochs, 1, 100000);
  CheckBetween("batch-seconds", request.batch_seconds, 0.1, 36000);
  CheckBetween("learning-rate", request.learning_rate, 0, 1000);
  CheckBetween("weight-decay", request.weight_decay, 0, 1000);
  CheckBetween("speed-change", request.speed_change, 0, 0.5);
  CheckBetween("frequency-masks", masks.frequency_masks, 0, 100);
  CheckBetween("frequency-mask-bins", masks.max_frequency_width, 0, 80);
  CheckBetween("time-masks", masks.time_masks_per_second, 0, 100);
  CheckBetween("time-mask-frames", masks.max_time_width, 0, 1000);
  CheckBetween("max-skipped", request.max_skipped_share, 0, 1);
  request.data = data;
  request.out = out;
  request.valid = valid;
  if (tokens != "auto") request.tokens = ParseTokenKind(tokens);
  if (optimizer == "sgd") request.optimizer = OptimizerOptions::Kind::kSgd;
  if (normalize != "auto") request.subtract_utterance_mean = normalize == "utterance";
  device_options.Run([&](Device& device, ElementType precision) { TrainRecognizer(request, device, precision); });
}

}  // namespace senone
