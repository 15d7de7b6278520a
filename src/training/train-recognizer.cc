#include "src/training/train-recognizer.h"

#include <fmt/core.h>

#include <memory>

#include "nnet/losses/ctc.h"
#include "src/decoding/best-path.h"
#include "src/io/text.h"
#include "src/scoring/token-scorer.h"
#include "src/training/choose-tokens.h"
#include "src/training/train-frame-model.h"

namespace senone {
namespace {

class RecognizerTask final : public FrameTask {
 public:
  explicit RecognizerTask(const TrainingData& data) : data_(data) {}

  const Loss& loss() const override { return ctc_; }

  std::optional<std::string> FindFlaw(const Utterance& utterance) const override {
    if (!utterance.transcript) return "it has no transcript";
    if (Trim(*utterance.transcript).empty()) return "its transcript is empty";
    return std::nullopt;
  }

  void ChooseClasses(const NetworkFile& file, Head& head) override {
    tokens_ = std::make_unique<TokenSet>(ChooseTokens(data_, file, head));
    scorer_ = std::make_unique<TokenScorer>(*tokens_, data_.training.examples.Transcripts());
  }

  ModelOutputs Outputs() const override { return *tokens_; }

  /// Also leaves out the versions that have fewer frames than CTC needs.
  std::optional<std::string> Label(const Network& network, const Utterance& utterance, Example& example,
                                   std::vector<int32_t>& labels) const override {
    std::string unknown;
    std::optional<std::vector<int32_t>> encoded = tokens_->Encode(utterance.transcript.value(), &unknown);
    if (!encoded) return fmt::format("the lexicon lacks '{}'", unknown);
    labels = *std::move(encoded);
    const int64_t needed = Ctc::FramesNeeded(labels);
    if (const int64_t frames = network.OutputFrames(example.frames); frames < needed) {
      return fmt::format("its {:.2f} s give {} output frames, and CTC needs {} for its transcript{}", example.seconds,
                         frames, needed,
                         tokens_->Kind() == TokenKind::kCharacters ? "; --tokens subwords need fewer" : "");
    }
    data_.store.versions.LimitSpeed(example, [&](int64_t frames) { return network.OutputFrames(frames) >= needed; });
    return std::nullopt;
  }

  /// The blank has the frames that the labels leave.
  ClassCounts CountFrames(const Network& network, const Examples& examples) override {
    ClassCounts counts(tokens_->Size());
    for (const Example& example : examples.all) {
      counts[TokenSet::kBlankId] += network.OutputFrames(example.AsRecorded().frames) - example.labels.count;
      for (const int32_t label : data_.store.labels.Read(example.labels)) ++counts[label];
    }
    return counts;
  }

  std::pair<std::string, std::string> DescribeClasses() const override {
    return {"tokens", fmt::format("{} {} and the blank", tokens_->Size() - 1, TokenKindName(tokens_->Kind()))};
  }

  Errors CountErrors(const Utterance& utterance, const Example& /*example*/,
                     std::span<const int32_t> path) const override {
    const WordEdits edits = scorer_->Count(utterance.transcript.value(), Decode(path));
    return {edits.Errors(), edits.reference_words};
  }

  UtteranceResult Show(const Utterance& utterance, const Example& example,
                       std::span<const int32_t> path) const override {
    const auto [wrong, total] = CountErrors(utterance, example, path);
    UtteranceResult result{std::string(utterance.key),
                           fmt::format("{} error{} in a transcript of {}", wrong, wrong == 1 ? "" : "s", total)};
    const std::string reference = scorer_->Reference(utterance.transcript.value());
    for (const AlignedPair& pair : AlignWords(reference, Decode(path), scorer_->Unit()))
      result.words.push_back({pair.reference, pair.hypothesis});
    return result;
  }

  ValidationFigures Measure(double error_percent) const override {
    return {{}, std::string(RateName(scorer_->Unit())), error_percent};
  }

 private:
  std::string Decode(std::span<const int32_t> path) const { return tokens_->Decode(CollapseCtcPath(path)); }

  const TrainingData& data_;
  Ctc ctc_;
  std::unique_ptr<TokenSet> tokens_;
  std::unique_ptr<TokenScorer> scorer_;
};

}  // namespace

void TrainRecognizer(TrainingRun& run) {
  RecognizerTask task(run.data);
  TrainFrameModel(task, run);
}

}  // namespace senone
