#include "src/training/examples.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <random>
#include <span>

#include "cudamatrix/scalar-math.h"

namespace senone {
namespace {

constexpr double kMostHeldOutSeconds = 3600;
constexpr size_t kMostNormalizationExamples = 2000;

/// Which examples are in some groups, drawn at random, that come to about `seconds`. None if each has far more.
std::optional<std::vector<bool>> DrawGroups(const Examples& examples, std::string_view Utterance::* field,
                                            double seconds) {
  const auto group_of = [&](uint32_t index) { return examples.UtteranceOf(examples.all[index]).*field; };
  std::vector<uint32_t> order(examples.all.size());
  std::iota(order.begin(), order.end(), 0);
  if (!std::ranges::is_sorted(order, {}, group_of))
    std::ranges::sort(order, {}, [&](uint32_t index) { return std::pair(group_of(index), index); });
  std::vector<bool> begins_group(order.size() + 1, true);
  for (size_t i = 1; i < order.size(); ++i) begins_group[i] = group_of(order[i]) != group_of(order[i - 1]);
  std::vector<uint32_t> starts;
  starts.reserve(order.size());
  for (size_t i = 0; i < order.size(); ++i) {
    if (begins_group[i]) starts.push_back(i);
  }
  std::ranges::shuffle(starts, std::mt19937(std::seed_seq::result_type{1}));

  std::vector<bool> drawn(order.size());
  size_t groups_left = starts.size();
  double total = 0;
  for (const size_t start : starts) {
    const std::span group(&order[start], std::find(begins_group.begin() + start + 1, begins_group.end(), true) -
                                             (begins_group.begin() + start));
    double size = 0;
    for (const uint32_t index : group) size += examples.all[index].seconds;
    if (total + size / 2 > seconds || groups_left == 1) continue;
    total += size;
    --groups_left;
    for (const uint32_t index : group) drawn[index] = true;
  }
  return total > 0 && total >= seconds / 2 ? std::optional(std::move(drawn)) : std::nullopt;
}

}  // namespace

TextList Examples::Transcripts() const {
  return {all.size(), [this](size_t index) { return UtteranceOf(all[index]).transcript.value(); }};
}

double Examples::Seconds() const {
  double seconds = 0;
  for (const Example& example : all) seconds += example.seconds;
  return seconds;
}

void Examples::Sort() {
  // An utterance's pieces were stored one after another.
  std::ranges::sort(all, {}, [](const Example& example) { return std::pair(+example.utterance, +example.offset); });
}

Examples HoldOut(Examples& examples, double share) {
  const double seconds = std::min(share * examples.Seconds(), kMostHeldOutSeconds);
  Examples held_out{examples.corpus};
  if (seconds == 0) return held_out;
  for (const auto field : {&Utterance::speaker, &Utterance::key}) {
    const std::optional<std::vector<bool>> drawn = DrawGroups(examples, field, seconds);
    if (!drawn) continue;
    size_t kept = 0;
    for (size_t i = 0; i < drawn->size(); ++i)
      ((*drawn)[i] ? held_out.all.emplace_back() : examples.all[kept++]) = examples.all[i];
    examples.all.resize(kept);
    break;
  }
  return held_out;
}

void EstimateNormalization(const Examples& examples, const FeatureStore& store, int highest_rate, FrontEnd& front_end) {
  const size_t dim = front_end.Dim();
  const size_t step = CeilDiv(examples.all.size(), kMostNormalizationExamples);
  // The mean over the sample of each bin's `term`, after the normalisation so far.
  const auto average = [&](const auto& term) {
    std::vector<double> sums(dim);
    double frames = 0;
    for (size_t i = 0; i < examples.all.size(); i += step) {
      const FeatureStore::Entry entry = examples.all[i].AsRecorded();
      std::vector<float> values(entry.frames * dim);
      store.Read(entry, values);
      front_end.Normalize(values);
      for (size_t start = 0; start < values.size(); start += dim) {
        for (size_t bin = 0; bin < dim; ++bin) sums[bin] += term(values[start + bin]);
      }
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
  const auto heard = static_cast<size_t>(front_end.fbank.BinsBelow(static_cast<float>(highest_rate) / 2));
  for (size_t bin = 0; bin < dim; ++bin)
    front_end.scale[bin] = bin < heard ? 1 / std::max(std::sqrt(variance[bin]), 1.0F) : 0;
}

}  // namespace senone
