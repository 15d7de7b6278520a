#include <fmt/core.h>

#include "bin/commands.h"
#include "bin/device-options.h"
#include "src/model/presets.h"
#include "src/training/frame-targets.h"
#include "src/training/train-hybrid-model.h"
#include "src/training/train-recognizer.h"
#include "src/training/train-speaker-model.h"

namespace senone {
namespace {

// Each group of options binds its variables, and after parsing checks them and completes the request.

class AugmentationOptions {
 public:
  AugmentationOptions(CommandLine& command_line, TrainingRequest& request) : request_(request) {
    SpecAugmentOptions& masks = request.masks;
    CorruptionOptions& corruption = request.corruption;
    command_line.Option("speed-change", "X", &request.speed_change, "also train at speeds 1 - X and 1 + X");
    command_line.Option("speed-steps", "N", &request.speed_steps, "and at further steps of X, N each way");
    command_line.Option("frequency-masks", "N", &frequency_masks_, "SpecAugment's masks in each utterance");
    command_line.Option("frequency-mask-bins", "N", &request.frequency_mask_bins,
                        "their greatest width (default: an eighth of all)");
    command_line.Option("time-masks", "X", &masks.time_masks_per_second, "SpecAugment's masks in each second");
    command_line.Option("time-mask-frames", "N", &masks.max_time_width, "their greatest length");
    command_line.Option("noise", "DIR", &noise_, "add noise from the audio files in this folder");
    command_line.Option("min-snr", "DB", &corruption.min_snr, "the lowest ratio of speech to that noise");
    command_line.Option("max-snr", "DB", &corruption.max_snr, "the highest");
    command_line.Option("reverb", "DIR", &reverb_, "add reverberation from the impulse responses in this folder");
    command_line.Option("noisy-copies", "N", &corruption.copies, "of each utterance and speed, made with these two");
  }

  void Apply() {
    CorruptionOptions& corruption = request_.corruption;
    CheckBetween("speed-change", request_.speed_change, 0, 0.5);
    CheckBetween("speed-steps", request_.speed_steps, 1,
                 std::floor(0.501 / std::max(request_.speed_change.value_or(0.1), 0.05)));
    CheckBetween("frequency-masks", frequency_masks_, 0, 100);
    CheckBetween("frequency-mask-bins", request_.frequency_mask_bins, 0, 1000);
    CheckBetween("time-masks", request_.masks.time_masks_per_second, 0, 100);
    CheckBetween("time-mask-frames", request_.masks.max_time_width, 0, 1000);
    CheckBetween("max-snr", corruption.max_snr, -20, 100);
    CheckBetween("min-snr", corruption.min_snr, -20, corruption.max_snr);
    CheckBetween("noisy-copies", corruption.copies, 1, 100);
    if (request_.targets && request_.ChangesSpeed())
      throw UsageError(
          "--targets label the frames at their own speed, which --speed-change and --speed-steps would alter");
    // A speaker is told by the very bands that they would hide.
    if (request_.task == Task::kSpeaker) request_.masks.frequency_masks = 0;
    if (frequency_masks_) request_.masks.frequency_masks = *frequency_masks_;
    corruption.noise_folder = noise_;
    corruption.reverb_folder = reverb_;
  }

 private:
  TrainingRequest& request_;
  std::optional<int> frequency_masks_;
  std::optional<std::string> noise_;
  std::optional<std::string> reverb_;
};

class SpeakerOptions {
 public:
  SpeakerOptions(CommandLine& command_line, SpeakerRequest& request) : request_(request) {
    command_line.Option("loss", "NAME", &loss_, "speakers: aam (additive angular margin) or softmax");
    command_line.Option("margin", "X", &request.margin, "speakers: the margin, in radians");
    command_line.Option("margin-scale", "X", &request.margin_scale, "speakers: what the cosines are multiplied by");
    command_line.Option("margin-warmup", "X", &request.margin_warmup, "speakers: the share of steps in which it rises");
    command_line.Option("chunk-seconds", "X", &request.chunk_seconds, "speakers: the length of a training chunk");
    command_line.Option("vad", "KIND", &vad_, "speakers: speech detection by energy, or none");
  }

  void Apply() {
    CheckChoice("loss", loss_, {"aam", "softmax"});
    CheckChoice("vad", vad_, {"energy", "none"});
    CheckBetween("margin", request_.margin, 0, 1);
    CheckBetween("margin-scale", request_.margin_scale, 1, 1000);
    CheckBetween("margin-warmup", request_.margin_warmup, 0, 1);
    CheckBetween("chunk-seconds", request_.chunk_seconds, 0.1, 60);
    request_.angular_margin = loss_ == "aam";
    request_.speech_only = vad_ == "energy";
  }

 private:
  SpeakerRequest& request_;
  std::string loss_ = "aam";
  std::string vad_ = "energy";
};

}  // namespace

void TrainCommand(CommandLine& command_line) {
  TrainingRequest request;
  std::string data;
  std::string out;
  std::string task = "asr";
  std::optional<std::string> valid;
  std::string tokens = "auto";
  std::string optimizer = "adamw";
  std::string normalize = "auto";
  std::string input = "auto";
  command_line.Describe(
      "Trains a speech recogniser with CTC, a speaker model, or a hybrid model on frame labels. Settings with no "
      "default are chosen from the amount of data.");
  command_line.Positional("DATA", &data,
                          "a Kaldi data directory with 'wav.scp' or 'feats.scp', and 'text' or 'utt2spk'");
  command_line.Positional("OUT", &out, "the folder for model.safetensors");
  command_line.Option("task", "NAME", &task, "asr or speaker");
  command_line.Option("targets", "RSPECIFIER", &request.targets, "train a hybrid model on these alignments of pdfs");
  command_line.Option("classes", "N", &request.classes, "how many pdfs there are (default: the largest label + 1)");
  command_line.Option("input", "KIND", &input, "audio, features, or auto, which prefers features only with --targets");
  command_line.Option("model", "NAME", &request.model, fmt::format("a TOML file, or a preset: {}", PresetNames()));
  command_line.Option("tokens", "KIND", &tokens, "recognisers: words, characters or auto");
  SpeakerOptions speaker_options(command_line, request.speaker);
  command_line.Option("valid", "DATA", &valid, "validate on this, and train on all of DATA");
  command_line.Option("valid-share", "X", &request.valid_share, "else the share of DATA to hold out");
  command_line.Option("epochs", "N", &request.epochs, "passes over the data");
  command_line.Option("batch-seconds", "X", &request.batch_seconds, "audio in each step");
  command_line.Option("optimizer", "NAME", &optimizer, "adamw, or sgd with momentum");
  command_line.Option("learning-rate", "X", &request.learning_rate, "the rate after warm-up");
  command_line.Option("weight-decay", "X", &request.weight_decay, "each step shrinks weights by this times the rate");
  AugmentationOptions augmentation_options(command_line, request);
  command_line.Option("normalize", "MEAN", &normalize, "the mean to subtract: utterance, sliding, corpus or auto");
  command_line.Option("max-skipped", "X", &request.max_skipped_share,
                      "fail if a greater share of utterances is unusable");
  command_line.Option("seed", "N", &request.seed, "for the first weights, the order and the augmentation");
  DeviceOptions device_options(command_line);
  command_line.Parse();

  CheckChoice("task", task, {"asr", "speaker"});
  CheckChoice("input", input, {"auto", "audio", "features"});
  CheckBetween("classes", request.classes, 2, FrameTargets::kMostClasses);
  CheckChoice("tokens", tokens, {"auto", "words", "characters"});
  CheckChoice("optimizer", optimizer, {"adamw", "sgd"});
  CheckChoice("normalize", normalize, {"auto", "utterance", "sliding", "corpus"});
  CheckBetween("valid-share", request.valid_share, 0, 0.5);
  CheckBetween("epochs", request.epochs, 1, 100000);
  CheckBetween("batch-seconds", request.batch_seconds, 0.1, 36000);
  CheckBetween("learning-rate", request.learning_rate, 0, 1000);
  CheckBetween("weight-decay", request.weight_decay, 0, 1000);
  CheckBetween("max-skipped", request.max_skipped_share, 0, 1);
  if (request.targets && task != "asr") throw UsageError("--targets cannot be used with --task speaker");
  if (request.classes && !request.targets) throw UsageError("--classes needs --targets");
  request.task = request.targets ? Task::kHybrid : task == "asr" ? Task::kAsr : Task::kSpeaker;
  speaker_options.Apply();
  augmentation_options.Apply();
  if (request.task != Task::kSpeaker && request.speaker != SpeakerRequest{})
    throw UsageError("--loss, --margin, --chunk-seconds, --vad and their kin need --task speaker");
  if (request.task != Task::kAsr && tokens != "auto") throw UsageError("--tokens needs --task asr, without --targets");
  request.data = data;
  request.out = out;
  request.valid = valid;
  if (input != "auto") request.input = input == "audio" ? InputKind::kAudio : InputKind::kFeatures;
  if (tokens != "auto") request.tokens = ParseTokenKind(tokens);
  if (optimizer == "sgd") request.optimizer = OptimizerOptions::Kind::kSgd;
  if (normalize == "utterance") request.centring = Centring::kUtterance;
  if (normalize == "sliding") request.centring = Centring::kSliding;
  if (normalize == "corpus") request.centring = Centring::kCorpus;
  device_options.Run([&](Device& device, ElementType precision) {
    if (request.task == Task::kHybrid) return TrainHybridModel(request, device, precision);
    (request.task == Task::kAsr ? TrainRecognizer : TrainSpeakerModel)(request, device, precision);
  });
}

}  // namespace senone
