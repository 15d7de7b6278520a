#include "src/speakers/backend/verifier.h"

#include <algorithm>
#include <cstdio>
#include <numeric>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "cudamatrix/ops/products.h"
#include "src/speakers/backend/score-factors.h"
#include "src/speakers/backend/trial-rows.h"

namespace senone {
namespace {

/// Embeddings that stand on one side of trials, or on both.
struct Side {
  const Embeddings& embeddings;
  std::vector<int32_t> rows;
  ScoreFactors factors;
};

/// Of each row's best scores against the cohort.
struct CohortMoments {
  std::vector<double> means;
  std::vector<double> deviations;

  double Normalize(double score, int32_t row) const { return (score - means[row]) / deviations[row]; }
};

std::vector<int32_t> AllRows(const Embeddings& embeddings) {
  std::vector<int32_t> rows(embeddings.Count());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

Embeddings MeansOf(const std::vector<TrialRows::Speaker>& speakers, const Embeddings& embeddings) {
  Embeddings means;
  means.name = embeddings.name;
  for (const TrialRows::Speaker& speaker : speakers) {
    const std::vector<double> mean = embeddings.Mean(speaker.utterances);
    means.Add(speaker.key, std::vector<float>(mean.begin(), mean.end()));
  }
  return means;
}

/// A test takes the part of an enrolment here, which changes nothing: the score of two single utterances is symmetric.
CohortMoments MeasureAgainst(const Side& cohort, int64_t top, const Side& side) {
  constexpr int64_t kMostScores = int64_t{1} << 21U;
  constexpr int64_t kLeastRows = 64;  // With fewer, the product would spend its time reading the cohort.
  const ConstRows rows = side.factors.Enrolments();
  Device& device = *rows.device();
  const ProfileScope scope(device, "cohort");
  const int64_t batch_rows = std::min(std::max(kMostScores / cohort.embeddings.Count(), kLeastRows), rows.rows());
  const CuMatrix<double> batch(device, batch_rows, cohort.embeddings.Count(), Contents::kUndefined);
  const CuVector<double> means(device, rows.rows(), Contents::kUndefined);
  const CuVector<double> deviations(device, rows.rows(), Contents::kUndefined);
  for (int64_t first = 0; first < rows.rows(); first += batch_rows) {
    const int64_t size = std::min(batch_rows, rows.rows() - first);
    const Rows scores = batch.RowRange(0, size);
    AddMatMat(1, rows.RowRange(first, size), kNoTrans, cohort.factors.tests, kTrans, 0, scores);
    MomentsOfLargest(scores, top, means.Range(first, size), deviations.Range(first, size));
  }
  CohortMoments moments{CopyToHost(means), CopyToHost(deviations)};
  constexpr double kRounding = 1e-12;
  for (size_t i = 0; i < side.rows.size(); ++i) {
    if (moments.deviations[i] > kRounding * (1 + std::abs(moments.means[i]))) continue;
    throw Error(fmt::format("{}: its {} best scores for '{}' are equal, so they give no scale", cohort.embeddings.name,
                            top, side.embeddings.keys[side.rows[i]]));
  }
  return moments;
}

}  // namespace

Verifier::Verifier(const VerifySettings& settings)
    : trials_(ReadTrials(settings.trials)),
      back_end_(ReadBackEnd(settings.back_end)),
      cohort_top_(settings.cohort_top) {
  if (settings.enrolments) CheckEnrolled(trials_, spk2utt_.emplace(ReadTextTable(*settings.enrolments)));
  if (back_end_.plda && back_end_.projection.IsEmpty()) {
    fmt::print(stderr,
               "warning: {}: no --mean or --transform is given, so the embeddings are taken to be centred and "
               "normalised already\n",
               back_end_.name);
  }
  if (!settings.cohort) return;
  const Embeddings& cohort = cohort_.emplace(ReadEmbeddings(*settings.cohort));
  if (cohort.Count() < 2) throw Error(fmt::format("{}: a cohort needs at least two embeddings", cohort.name));
  cohort_top_ = std::min(cohort_top_, cohort.Count());
  fmt::print(stderr, "cohort:       the best {} of {}\n", cohort_top_, cohort.Count());
}

std::vector<int32_t> Verifier::FindUsedKeys(std::span<const std::string> keys, std::string_view source) const {
  const TrialRows found = FindTrialRows(trials_, spk2utt_ ? &*spk2utt_ : nullptr, keys, source);
  std::vector<int32_t> used = found.utterances;
  for (const auto& speaker : found.speakers)
    used.insert(used.end(), speaker.utterances.begin(), speaker.utterances.end());
  std::ranges::sort(used);
  used.erase(std::unique(used.begin(), used.end()), used.end());
  return used;
}

std::vector<double> Verifier::Score(Device& device, const Embeddings& embeddings) const {
  const TrialRows found = FindTrialRows(trials_, spk2utt_ ? &*spk2utt_ : nullptr, embeddings.keys, embeddings.name);
  back_end_.CheckFits(embeddings.dim, embeddings.name);
  if (cohort_ && cohort_->dim != embeddings.dim) {
    throw Error(fmt::format("{}: its embeddings have {} values but those in {} have {}", cohort_->name, cohort_->dim,
                            embeddings.name, embeddings.dim));
  }
  std::vector<int32_t> enrolment_counts;
  for (const auto& speaker : found.speakers) enrolment_counts.push_back(std::ssize(speaker.utterances));
  std::vector<int32_t> all_counts = enrolment_counts;
  all_counts.push_back(1);
  const CountClasses classes(all_counts);
  const auto prepare = [&](const Embeddings& source, const std::vector<int32_t>& rows, std::vector<int32_t> counts) {
    counts.resize(rows.size(), 1);
    return Side{source, rows, MakeScoreFactors(device, back_end_, source, rows, counts, classes)};
  };

  const Side tests = prepare(embeddings, found.utterances, {});
  const Embeddings means = MeansOf(found.speakers, embeddings);
  std::optional<Side> speakers;
  if (spk2utt_) speakers.emplace(prepare(means, AllRows(means), enrolment_counts));
  const Side& enrolments = speakers ? *speakers : tests;
  std::vector<double> scores =
      CopyToHost(DotChosenRows(enrolments.factors.Enrolments(), found.enrolments, tests.factors.tests, found.tests));
  if (!cohort_) return scores;

  const Side cohort = prepare(*cohort_, AllRows(*cohort_), {});
  const CohortMoments of_tests = MeasureAgainst(cohort, cohort_top_, tests);
  const CohortMoments of_enrolments = speakers ? MeasureAgainst(cohort, cohort_top_, *speakers) : of_tests;
  for (size_t i = 0; i < scores.size(); ++i) {
    scores[i] =
        (of_enrolments.Normalize(scores[i], found.enrolments[i]) + of_tests.Normalize(scores[i], found.tests[i])) / 2;
  }
  return scores;
}

}  // namespace senone
