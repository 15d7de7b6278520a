#include "src/corpus/check-corpus.h"

#include <algorithm>
#include <mutex>
#include <numeric>

#include <fmt/core.h>

#include "src/corpus/stored-features.h"
#include "src/corpus/utterance-audio.h"
#include "src/io/text.h"

namespace senone {
namespace {

constexpr double kPieceSeconds = 60;
constexpr float kSecondsOfStoredFrame = 0.01F;

void ReportProblems(const Corpus& corpus, const std::map<size_t, std::string>& failures,
                    const ProblemCallback& on_problem) {
  const bool has_transcripts =
      std::ranges::any_of(corpus.Utterances(), [](const Utterance& one) { return one.transcript.has_value(); });
  const bool has_speakers = std::ranges::any_of(corpus.Utterances(), &Utterance::HasSpeaker);
  for (size_t index = 0; index < corpus.size(); ++index) {
    const Utterance utterance = corpus[index];
    const auto report = [&](std::string_view cause) {
      const std::string line = utterance.line > 0 ? fmt::format(":{}", utterance.line) : "";
      on_problem(fmt::format("{}{}: '{}': {}", corpus.files.utterances, line, utterance.key, cause));
    };
    if (const auto failure = failures.find(index); failure != failures.end()) report(failure->second);
    if (has_transcripts && !utterance.transcript) report("it has no transcript");
    if (utterance.transcript && SplitWords(*utterance.transcript).empty()) report("its transcript is empty");
    if (has_speakers && !utterance.HasSpeaker()) report("it has no speaker");
  }
}

}  // namespace

CorpusFigures CheckCorpus(const Corpus& corpus, const ProblemCallback& on_problem) {
  CorpusFigures figures{std::vector<float>(corpus.size()), {}};
  std::map<size_t, std::string> failures;
  std::mutex mutex;
  const auto on_failure = [&](size_t index, const std::string& reason) {
    const std::scoped_lock lock(mutex);
    figures.seconds[index] = 0;
    failures[index] = reason;
  };
  if (corpus.stored) {
    const auto on_features = [&](size_t index, const FeatureMatrix& features, const std::vector<bool>&) {
      figures.seconds[index] = kSecondsOfStoredFrame * static_cast<float>(features.rows);
    };
    ForEachStoredUtterance(corpus, AllUtterances(corpus), {.dim = {}, .read_speech = true, .survive_damage = true},
                           on_features, on_failure);
  } else {
    const auto on_audio = [&](size_t index, const Audio& audio, PiecePlace place) {
      const std::scoped_lock lock(mutex);
      figures.seconds[index] += static_cast<float>(audio.Seconds());
      if (place.is_last) ++figures.rates[audio.sample_rate];
    };
    std::vector<uint32_t> all(corpus.size());
    std::iota(all.begin(), all.end(), 0);
    ForEachUtteranceAudio(corpus, std::move(all), kPieceSeconds, on_audio, on_failure);
  }
  ReportProblems(corpus, failures, on_problem);
  std::erase(figures.seconds, 0);
  std::ranges::sort(figures.seconds);
  return figures;
}

}  // namespace senone
