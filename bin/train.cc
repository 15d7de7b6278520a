#include "src/training/train.h"

#include <fmt/core.h>

#include "bin/commands.h"
#include "bin/data-options.h"
#include "bin/device-options.h"
#include "bin/skip-option.h"
#include "bin/train-options.h"
#include "src/model/presets.h"
#include "src/published/load-model.h"
#include "src/training/frame-targets.h"
#include "src/training/memory-budget.h"

namespace senone {
namespace {

void CheckFineTuning(const TrainingRequest& request) {
  CheckBetween("freeze", request.frozen_layers, 0, 1000);
  if (!request.init && request.frozen_layers > 0) throw UsageError("--freeze needs --init");
  for (const auto& [given, option] : {std::pair{request.model.has_value(), "--model"},
                                      {request.input.has_value(), "--input"},
                                      {request.centring.has_value(), "--normalize"},
                                      {!request.speaker.speech_only, "--vad"}}) {
    if (request.init && given)
      throw UsageError(
          fmt::format("--init keeps its model's network and features, so it cannot be used with {}", option));
  }
}

void SetTask(bool speaker, TrainingRequest& request) {
  request.task = request.targets ? Task::kHybrid : speaker ? Task::kSpeaker : Task::kAsr;
  if (request.task != Task::kSpeaker && request.speaker != SpeakerRequest{})
    throw UsageError("--loss, --margin, --chunk-seconds, --vad and their kin need --task speaker");
  if (request.task != Task::kAsr && request.tokens != TokenOptions{})
    throw UsageError("--tokens needs --task asr, without --targets; so do --subwords and --lexicon");
}

}  // namespace

void TrainCommand(CommandLine& command_line) {
  TrainingRequest request;
  std::string data;
  std::string out;
  std::optional<std::string> task;
  std::optional<std::string> valid;
  std::string normalize = "auto";
  std::string input = "auto";
  command_line.Describe(
      "Trains a speech recogniser with CTC, a speaker model, or a hybrid model on frame labels. Settings with no "
      "default are chosen from the amount of data and the network.");
  command_line.Positional("DATA", &data, fmt::format("{}, with transcripts or speakers", kDataArgumentHelp));
  command_line.Positional("OUT", &out,
                          "the folder for the model, its report and the checkpoint that a run resumes from");
  command_line.Option("task", "NAME", &task, "asr or speaker (default: asr, unless --init is a speaker model)");
  command_line.Option("targets", "RSPECIFIER", &request.targets, "train a hybrid model on these alignments of pdfs");
  command_line.Option("classes", "N", &request.classes, "how many pdfs there are (default: the largest label + 1)");
  command_line.Option("input", "KIND", &input, "audio, features, or auto, which prefers features only with --targets");
  command_line.Option("model", "NAME", &request.model, fmt::format("a TOML file, or a preset: {}", PresetNames()));
  command_line.Option("init", "MODEL", &request.init, fmt::format("fine-tune {}", kModelArgumentHelp));
  command_line.Option("freeze", "N", &request.frozen_layers, "and leave this many of its first layers as they are");
  TokenChoiceOptions token_options(command_line, request.tokens);
  SpeakerOptions speaker_options(command_line, request.speaker);
  command_line.Option("valid", "DATA", &valid, "validate on this, and train on all of DATA");
  command_line.Option("valid-share", "X", &request.valid_share, "else the share of DATA to hold out");
  ScheduleOptions schedule_options(command_line, request);
  AugmentationOptions augmentation_options(command_line, request);
  command_line.Option("normalize", "MEAN", &normalize, "the mean to subtract: utterance, sliding, corpus or auto");
  ChannelOption channel_option(command_line);
  SkipOption skip_option(command_line);
  command_line.Option("seed", "N", &request.seed, "for the first weights, the order and the augmentation");
  command_line.Option("max-memory", "GIB", &request.max_memory, "of the device; batches go in smaller parts to fit");
  command_line.Option("checkpoint-minutes", "X", &request.checkpoint_minutes, "the time between checkpoints");
  command_line.Flag("restart", &request.restart, "start from the first step, and set OUT's checkpoint aside");
  DeviceOptions device_options(command_line);
  command_line.Parse();

  if (task) CheckChoice("task", *task, {"asr", "speaker"});
  CheckChoice("input", input, {"auto", "audio", "features"});
  CheckBetween("classes", request.classes, 2, FrameTargets::kMostClasses);
  CheckChoice("normalize", normalize, {"auto", "utterance", "sliding", "corpus"});
  CheckBetween("valid-share", request.valid_share, 0, 0.5);
  CheckBetween("max-memory", request.max_memory, 0.001, 100000);
  CheckBetween("checkpoint-minutes", request.checkpoint_minutes, 0, 100000);
  request.channel = channel_option.Channel();
  request.max_skipped_share = skip_option.MaxShare();
  if (request.targets && task == "speaker") throw UsageError("--targets cannot be used with --task speaker");
  if (request.classes && !request.targets) throw UsageError("--classes needs --targets");
  token_options.Apply();
  speaker_options.Apply();
  schedule_options.Apply();
  augmentation_options.Apply();
  request.command = command_line.Text();
  request.data = data;
  request.out = out;
  request.valid = valid;
  if (input != "auto") request.input = input == "audio" ? InputKind::kAudio : InputKind::kFeatures;
  if (normalize == "utterance") request.centring = Centring::kUtterance;
  if (normalize == "sliding") request.centring = Centring::kSliding;
  if (normalize == "corpus") request.centring = Centring::kCorpus;
  CheckFineTuning(request);
  if (HoldsPublishedWeights(request.out))
    throw Error(
        fmt::format("{} holds a Hugging Face model, which the new one would displace; choose another OUT", out));
  DeviceSettings& device_settings = device_options.settings();
  request.precision = device_settings.precision;
  Ranks::Run("senone train", [&](const Ranks& ranks) {
    device_settings.device = ranks.OwnDevice(device_settings.device);
    if (!ranks.IsFirst()) device_settings.profile_out.reset();
    device_options.Run([&](Device& device, ElementType precision) {
      LimitMemory(device, request.max_memory);
      std::optional<Model> initial;
      if (request.init) initial = LoadModel(*request.init, std::nullopt, device, precision);
      SetTask(task ? task == "speaker" : initial && initial->task() == Task::kSpeaker, request);
      Train(request, std::move(initial), device, precision, ranks);
    });
  });
}

}  // namespace senone
