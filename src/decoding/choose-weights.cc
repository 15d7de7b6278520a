#include "src/decoding/choose-weights.h"

#include <array>
#include <cmath>

#include <fmt/format.h>

#include "cudamatrix/error.h"
#include "src/tokens/letter-case.h"

namespace senone {
namespace {

constexpr std::array kWeights{0.2F, 0.35F, 0.5F, 0.7F, 1.0F, 1.4F, 2.0F, 2.8F};
constexpr std::array kBonuses{-2.0F, -1.0F, 0.0F, 1.0F, 2.0F, 3.5F, 5.0F};
constexpr int64_t kColumns = kBonuses.size();

}  // namespace

const WeightTrials::Trial& WeightTrials::Best() const {
  const auto cost = [&](const Trial& trial) {
    const int64_t index = &trial - trials.data();
    int64_t errors = 4 * trial.edits.Errors();
    const int64_t column = index % kColumns;
    for (const int64_t other : {index - kColumns, index + kColumns, column > 0 ? index - 1 : index,
                                column + 1 < kColumns ? index + 1 : index}) {
      errors += trials[other >= 0 && other < std::ssize(trials) ? other : index].edits.Errors();
    }
    const BeamOptions usual;
    return std::pair(errors, 3 * std::abs(trial.options.lm_weight - usual.lm_weight) +
                                 std::abs(trial.options.word_bonus - usual.word_bonus));
  };
  return *std::ranges::min_element(trials, {}, cost);
}

std::string WeightTrials::Table() const {
  std::string text = fmt::format("%{} by bonus {:7}", RateName(unit), fmt::join(kBonuses, ""));
  for (const Trial& trial : trials) {
    if (trial.options.word_bonus == kBonuses.front()) text += fmt::format("\nweight {:<7}", trial.options.lm_weight);
    text += fmt::format("{:7.2f}", trial.edits.ErrorPercent());
  }
  return text + "\n";
}

WeightTrials TryWeights(Model& model, const Corpus& corpus, const Vocabulary& vocabulary, const BeamOptions& options,
                        double window_seconds, SkipLog& skips) {
  const std::vector<size_t> utterances = WithTranscripts(corpus, AllUtterances(corpus), skips);
  std::vector<std::string> references(corpus.size());
  for (const size_t index : utterances) references[index] = FoldCase(corpus[index].transcript.value());
  WeightTrials result{{}, ChooseErrorUnit(references)};
  for (const float weight : kWeights) {
    for (const float bonus : kBonuses) result.trials.push_back({{weight, bonus, options.beam, options.margin}, {}});
  }
  const auto start = [&](const Utterance&) {
    Searches searches;
    for (const auto& trial : result.trials) searches.push_back(std::make_unique<BeamSearch>(vocabulary, trial.options));
    return searches;
  };
  const auto take = [&](const Transcript& transcript) {
    for (size_t i = 0; i < result.trials.size(); ++i) {
      result.trials[i].edits +=
          CountWordEdits(references[transcript.utterance], FoldCase(JoinWords(transcript.results[i])), result.unit);
    }
  };
  DecodeCorpus(model, corpus, utterances, {options.Selection(), start, take, window_seconds}, skips);
  skips.Finish(corpus.size());
  if (result.trials.front().edits.reference_words == 0) throw Error("the transcripts hold no word");
  return result;
}

}  // namespace senone
