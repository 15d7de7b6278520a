#include <future>

#include "bin/commands.h"
#include "bin/data-options.h"
#include "bin/device-options.h"
#include "src/corpus/read-corpus.h"
#include "src/inference/model-input.h"
#include "src/speakers/backend/verifier.h"
#include "src/speakers/embedder.h"

namespace senone {
namespace {

void VerifyStored(const std::string& rspecifier, const VerifySettings& settings, DeviceOptions& device_options) {
  // A file is read while the trials are. A pipe may take hours, which a mistake in the trials should not wait for.
  const bool is_pipe = rspecifier.find('|') != std::string::npos || rspecifier.ends_with(":-");
  std::future<Embeddings> reading =
      std::async(is_pipe ? std::launch::deferred : std::launch::async, ReadEmbeddings, rspecifier);
  const Verifier verifier(settings);
  const Embeddings embeddings = reading.get();
  device_options.Run([&](Device& device, ElementType /*precision*/) {
    PrintScores(verifier.Trials(), verifier.Score(device, embeddings));
  });
}

void VerifySpeech(const std::string& model_path, const std::string& data, int16_t channel,
                  const VerifySettings& settings, DeviceOptions& device_options) {
  const Verifier verifier(settings);
  if (!std::filesystem::is_directory(data) && !IsOtherCorpus(data))
    throw Error(fmt::format("{}: no such data directory or manifest", data));
  device_options.Run([&](Device& device, ElementType precision) {
    Model model = Model::Load(model_path, Task::kSpeaker, device, precision, WeightUse::kInference);
    const Corpus corpus = ReadModelInput(model.front_end, {&data, 1}, channel);
    std::vector<std::string> keys;
    for (const Utterance& utterance : corpus.Utterances()) keys.emplace_back(utterance.key);
    const std::vector<int32_t> used = verifier.FindUsedKeys(keys, data);
    // A trial without a score would bias the error rate.
    SkipLog skips(/*max_share=*/0);
    Embeddings embeddings = EmbedCorpus(model, corpus, std::vector<size_t>(used.begin(), used.end()), skips);
    skips.Finish(used.size());
    embeddings.name = model_path;
    PrintScores(verifier.Trials(), verifier.Score(device, embeddings));
  });
}

}  // namespace

void VerifyCommand(CommandLine& command_line) {
  std::optional<std::string> model;
  std::string source;
  VerifySettings settings;
  std::optional<std::string> plda;
  std::optional<std::string> mean;
  std::optional<std::string> transform;
  std::optional<int64_t> cohort_top;
  command_line.Describe(
      "Prints 'key key score' for each trial: the embeddings' cosine, or PLDA's log-likelihood ratio.");
  command_line.Positional("MODEL", &model, "a speaker model's file or folder");
  command_line.Positional("DATA", &source,
                          "a data directory or manifest; without MODEL, embeddings such as scp:xvector.scp");
  command_line.Positional("TRIALS", &settings.trials, "lines of 'key key [target|nontarget]' or '1|0 path path'");
  command_line.Option("plda", "FILE", &plda, "from 'senone plda' or from Kaldi");
  command_line.Option("mean", "FILE", &mean, "for Kaldi's PLDA: its mean.vec, to subtract first");
  command_line.Option("transform", "FILE", &transform, "for Kaldi's PLDA: its transform.mat, to apply next");
  command_line.Option("enroll", "SPK2UTT", &settings.enrolments,
                      "lines of 'speaker key key ...'; a trial then begins with a speaker");
  command_line.Option("cohort", "RSPECIFIER", &settings.cohort,
                      "other speakers' embeddings, to normalise the scores by");
  command_line.Option("cohort-top", "N", &cohort_top,
                      fmt::format("how many of the best cohort scores count (default: {})", settings.cohort_top));
  ChannelOption channel_option(command_line);
  DeviceOptions device_options(command_line);
  command_line.Parse();
  CheckBetween("cohort-top", cohort_top, 2, 10'000'000);
  if (cohort_top && !settings.cohort) throw UsageError("--cohort-top needs --cohort");
  if ((mean || transform) && !plda) throw UsageError("--mean and --transform need --plda");
  if (plda) settings.back_end = BackEndFiles{*plda, mean, transform};
  settings.cohort_top = cohort_top.value_or(settings.cohort_top);

  model ? VerifySpeech(*model, source, channel_option.Channel(), settings, device_options)
        : VerifyStored(source, settings, device_options);
}

}  // namespace senone
