#include "src/training/dataset.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "cudamatrix/error.h"
#include "src/corpus/read-corpus.h"
#include "src/io/error-label.h"
#include "src/io/text.h"
#include "src/training/digest.h"

namespace senone {

Dataset::Dataset(std::filesystem::path data, const TrainingRequest& request, std::optional<InputKind> input)
    : path(std::move(data)),
      corpus(ReadCorpus(path,
                        {input.value_or(request.targets ? InputKind::kFeatures : InputKind::kAudio), request.channel})),
      skips(request.max_skipped_share) {
  if (input && input != corpus.Input()) {
    throw Error(fmt::format("{} is missing: the model is to learn from {}",
                            (path / (corpus.stored ? "wav.scp" : "feats.scp")).string(),
                            corpus.stored ? "audio" : "stored features"));
  }
  if (request.task == Task::kHybrid) return;
  const bool asr = request.task == Task::kAsr;
  const auto is_labelled = [&](const Utterance& one) { return asr ? one.transcript.has_value() : one.HasSpeaker(); };
  if (std::ranges::any_of(corpus.Utterances(), is_labelled)) return;
  const std::string& file = asr ? corpus.files.transcripts : corpus.files.speakers;
  const char* const labels = asr ? "transcripts" : "speakers";
  if (!std::filesystem::exists(file)) throw Error(fmt::format("{} is missing: training needs {}", file, labels));
  throw Error(fmt::format("{}: it gives no {} for the {}, and training needs them", file, labels,
                          corpus.stored ? "features" : "audio"));
}

void Dataset::Extract(const Extraction& extraction, const FrontEnd& front_end, FeatureStore& store) {
  speech = MakeExamples(extraction, front_end, store, skips, examples);
  if (examples.empty()) FinishSkips();
}

void Dataset::FinishSkips() const {
  WithErrorLabel(path.string(), [&] { skips.Finish(corpus.size()); });
}

DataFingerprint Dataset::Fingerprint(std::string_view role, const LabelStore& labels) const {
  Digest keys;
  Digest transcripts;
  Digest speakers;
  Digest classes;
  const std::string_view end = "\n";
  for (const Utterance& utterance : corpus.Utterances()) {
    keys.Add<char>(utterance.key).Add<char>(end);
    for (const std::string_view word : SplitWords(utterance.transcript.value_or("")))
      transcripts.Add<char>(ComposeAccents(word)).Add<char>(end);
    speakers.Add<char>(utterance.speaker).Add<char>(end);
  }
  for (const Example& example : examples.all) classes.Add<int32_t>(labels.Read(example.labels));
  const auto name = [&](std::string_view part) { return fmt::format("the {} {}", role, part); };
  return {{name("keys"), keys.value()},
          {name("transcripts"), transcripts.value()},
          {name("speakers"), speakers.value()},
          {name("labels"), classes.value()},
          {name(corpus.stored ? "features" : "recordings"), speech.digest}};
}

}  // namespace senone
