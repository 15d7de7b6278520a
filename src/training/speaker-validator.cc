#include "src/training/speaker-validator.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "cudamatrix/ops/products.h"
#include "src/speakers/backend/error-tradeoff.h"
#include "src/training/divergence.h"

namespace senone {
namespace {

/// The pairs grow with the square of this.
constexpr size_t kMostExamples = 1000;
constexpr size_t kLeastOfEachSpeaker = 10;

std::map<std::string_view, std::vector<const Example*>> BySpeaker(const Examples& examples) {
  std::map<std::string_view, std::vector<const Example*>> speakers;
  for (const Example& example : examples.all) speakers[examples.UtteranceOf(example).speaker].push_back(&example);
  return speakers;
}

Examples Sample(const Examples& examples) {
  const auto speakers = BySpeaker(examples);
  std::vector<Example> sample;
  for (const auto& [speaker, own] : speakers) {
    const size_t count = std::min(own.size(), std::max(kMostExamples / speakers.size(), kLeastOfEachSpeaker));
    for (size_t i = 0; i < count && sample.size() < kMostExamples; ++i) sample.push_back(*own[i * own.size() / count]);
  }
  return {examples.corpus, std::move(sample)};
}

/// An example's cosines with the others.
struct Likeness {
  void Add(const Utterance& other, bool same_speaker, double cosine) {
    if (same_speaker) {
      own_sum += cosine;
      ++own_count;
    } else if (cosine > nearest_cosine) {
      nearest_cosine = cosine;
      nearest_stranger = &other;
    }
  }
  double OwnMean() const { return own_sum / own_count; }

  const Utterance* utterance;
  double own_sum = 0;
  int own_count = 0;
  double nearest_cosine = -2;
  const Utterance* nearest_stranger = nullptr;
};

/// Those that are least like their own speaker, beside another's.
std::vector<UtteranceResult> WorstOf(std::vector<Likeness> all) {
  std::erase_if(all, [](const Likeness& one) { return one.own_count == 0 || one.nearest_stranger == nullptr; });
  std::ranges::stable_sort(all, {}, [](const Likeness& one) { return one.OwnMean() - one.nearest_cosine; });
  std::vector<UtteranceResult> worst;
  for (const Likeness& one : std::span(all).first(std::min(all.size(), Validation::kListed))) {
    const Utterance& stranger = *one.nearest_stranger;
    worst.push_back({std::string(one.utterance->key),
                     fmt::format("a mean cosine of {:.2f} with its speaker {}, and {:.2f} with {} by {}", one.OwnMean(),
                                 one.utterance->speaker, one.nearest_cosine, stranger.key, stranger.speaker)});
  }
  return worst;
}

}  // namespace

SpeakerValidator::SpeakerValidator(const Model& model, Parameters& parameters, const ExampleStore& store,
                                   const Examples& examples)
    : examples_(Sample(examples)),
      embedder_(model, parameters),
      source_(embedder_.network(), model.front_end, store, examples_),
      batch_(embedder_.network(), nullptr, parameters.device()) {}

bool SpeakerValidator::CanMeasure(const Examples& examples) {
  const size_t speakers = CountSpeakers(examples.Utterances());
  return speakers > 1 && speakers < examples.all.size();
}

int64_t SpeakerValidator::BytesFor(int64_t rows) const { return embedder_.BytesFor(source_.LargestInOrder(rows)); }

Validation SpeakerValidator::Measure(int64_t rows) {
  std::vector<float> embeddings;
  for (const Draws& draws : source_.InOrder(rows)) {
    source_.Fill(draws, nullptr, batch_);
    std::ranges::copy(embedder_.Embed(batch_), std::back_inserter(embeddings));
  }
  const int64_t count = std::ssize(examples_.all);
  const MatrixView all(Device::Cpu(), embeddings.data(), count, std::ssize(embeddings) / count);
  std::vector<float> products(count * count);
  AddMatMat(1, all, kNoTrans, all, kTrans, 0, MatrixView(Device::Cpu(), products.data(), count, count));

  LabelledScores scores;
  std::vector<Likeness> likenesses;
  std::vector<Utterance> utterances;
  std::ranges::copy(examples_.Utterances(), std::back_inserter(utterances));
  for (const Utterance& utterance : utterances) likenesses.push_back({&utterance});
  const auto product = [&](int64_t a, int64_t b) { return double{products[a * count + b]}; };
  for (int64_t a = 0; a < count; ++a) {
    CheckNotDiverged("embedding", product(a, a));
    for (int64_t b = 0; b < a; ++b) {
      const bool same = utterances[a].speaker == utterances[b].speaker;
      const double cosine = product(a, b) / std::sqrt(product(a, a) * product(b, b) + 1e-30);
      (same ? scores.targets : scores.nontargets).push_back(cosine);
      likenesses[a].Add(utterances[b], same, cosine);
      likenesses[b].Add(utterances[a], same, cosine);
    }
  }
  return {.figures = {std::nullopt, "EER", 100 * ErrorTradeoff(std::move(scores)).EqualErrorRate()},
          .worst = WorstOf(std::move(likenesses))};
}

}  // namespace senone
