#include "src/training/examples.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <set>

#include "cudamatrix/scalar-math.h"

namespace senone {
namespace {

constexpr double kMostHeldOutSeconds = 3600;
constexpr size_t kMostNormalizationExamples = 2000;

/// Values of the `field`, drawn at random, whose examples come to about `seconds`. None if each has far more.
std::set<std::string_view> DrawGroups(std::span<const Example> examples, std::string Utterance::* field,
                                      double seconds) {
  std::map<std::string_view, double> totals;
  for (const Example& example : examples) totals[example.utterance->*field] += example.seconds;
  std::vector<std::pair<std::string_view, double>> groups(totals.begin(), totals.end());
  std::ranges::shuffle(groups, std::mt19937(std::seed_seq::result_type{1}));
  std::set<std::string_view> drawn;
  double total = 0;
  for (const auto& [name, size] : groups) {
    if (total + size / 2 > seconds || drawn.size() + 1 == groups.size()) continue;
    total += size;
    drawn.insert(name);
  }
  return total >= seconds / 2 ? drawn : std::set<std::string_view>{};
}

}  // namespace

std::vector<Example> HoldOut(std::vector<Example>& examples, double share) {
  const double seconds = std::min(share * TotalSeconds(examples), kMostHeldOutSeconds);
  for (const auto field : {&Utterance::speaker, &Utterance::key}) {
    const std::set<std::string_view> drawn = DrawGroups(examples, field, seconds);
    if (drawn.empty()) continue;
    const auto rest = std::ranges::stable_partition(
        examples, [&](const Example& example) { return !drawn.contains(example.utterance->*field); });
    std::vector<Example> held_out(std::make_move_iterator(rest.begin()), std::make_move_iterator(rest.end()));
    examples.erase(rest.begin(), rest.end());
    return held_out;
  }
  return {};
}

void EstimateNormalization(std::span<const Example> examples, const FeatureStore& store, FrontEnd& front_end) {
  const size_t dim = front_end.Dim();
  const size_t step = CeilDiv(examples.size(), kMostNormalizationExamples);
  // The mean over the sample of each bin's `term`, after the normalisation so far.
  const auto average = [&](const auto& term) {
    std::vector<double> sums(dim);
    double frames = 0;
    for (size_t i = 0; i < examples.size(); i += step) {
      const FeatureStore::Entry& entry = examples[i].AsRecorded();
      std::vector<float> values(entry.frames * dim);
      store.Read(entry, values);
      front_end.Normalize(values);
      for (size_t cell = 0; cell < values.size(); ++cell) sums[cell % dim] += term(values[cell]);
      frames += static_cast<double>(entry.frames);
    }
    for (double& sum : sums) sum /= frames;
    return std::vector<float>(sums.begin(), sums.end());
  };
  front_end.mean.assign(dim, 0);
  front_end.scale.assign(dim, 1);
  front_end.mean = average([](float x) { return x; });
  const std::vector<float> variance = average([](float x) { return x * x; });

  if (front_end.stored_dim) {
    // Their unit is not known, so a small spread counts as much as a large one.
    for (size_t bin = 0; bin < dim; ++bin) front_end.scale[bin] = variance[bin] > 0 ? 1 / std::sqrt(variance[bin]) : 0;
    return;
  }
  // Bins above the corpus's bandwidth hold nothing to learn from, and must stay silent when later audio fills them.
  const int highest_rate = std::ranges::max(examples, {}, &Example::sample_rate).sample_rate;
  const auto heard = static_cast<size_t>(front_end.fbank.BinsBelow(static_cast<float>(highest_rate) / 2));
  for (size_t bin = 0; bin < dim; ++bin)
    front_end.scale[bin] = bin < heard ? 1 / std::max(std::sqrt(variance[bin]), 1.0F) : 0;
}

double TotalSeconds(std::span<const Example> examples) {
  double seconds = 0;
  for (const Example& example : examples) seconds += example.seconds;
  return seconds;
}

}  // namespace senone
