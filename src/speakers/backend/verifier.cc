#include "src/speakers/backend/verifier.h"

#include <algorithm>
#include <cstdio>
#include <numeric>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/speakers/backend/bucket-order.h"
#include "src/speakers/backend/cohort.h"
#include "src/speakers/backend/trial-rows.h"

namespace senone {
namespace {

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

/// Takes the trials by batches of enrolments, so that only the tests' rows come from outside the cache.
std::vector<double> ScoreTrials(const TrialRows& trials, const ScoringSet& enrolments, const ScoringSet& tests) {
  BucketOrder by_enrolment(trials.enrolments, enrolments.Size());
  std::vector<double> scores(trials.tests.size());
  for (int64_t first = 0; first < enrolments.Size(); first += kEmbeddingBatchRows) {
    const int64_t count = std::min(kEmbeddingBatchRows, enrolments.Size() - first);
    const std::span<const size_t> batch = by_enrolment.Places(first, count);
    if (batch.empty()) continue;
    std::vector<int32_t> choice(batch.size());
    std::vector<int32_t> batch_tests(batch.size());
    for (size_t i = 0; i < batch.size(); ++i) {
      choice[i] = static_cast<int32_t>(trials.enrolments[batch[i]] - first);
      batch_tests[i] = trials.tests[batch[i]];
    }
    const std::vector<double> batch_scores = tests.Score(enrolments.AsEnrolments(first, count), choice, batch_tests);
    for (size_t i = 0; i < batch.size(); ++i) scores[batch[i]] = batch_scores[i];
  }
  return scores;
}

}  // namespace

Verifier::Verifier(const VerifySettings& settings)
    : trials_(ReadTrials(settings.trials)), cohort_top_(settings.cohort_top) {
  if (settings.enrolments) CheckEnrolled(trials_, spk2utt_.emplace(ReadTextTable(*settings.enrolments)));
  if (settings.back_end) back_end_ = ReadBackEnd(*settings.back_end);
  if (back_end_ && back_end_->projection.IsEmpty()) {
    fmt::print(stderr,
               "warning: {}: no --mean or --transform is given, so the embeddings are taken to be centred and "
               "normalised already\n",
               back_end_->name);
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
  if (back_end_) back_end_->CheckFits(embeddings.dim, embeddings.name);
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
    const ProfileScope scope(device, "preparation");
    counts.resize(rows.size(), 1);
    return back_end_ ? NewPldaSet(device, source, rows, counts, *back_end_, classes)
                     : NewCosineSet(device, source, rows);
  };

  const Embeddings means = MeansOf(found.speakers, embeddings);
  const auto tests = prepare(embeddings, found.utterances, {});
  const auto speakers = spk2utt_ ? prepare(means, AllRows(means), enrolment_counts) : nullptr;
  std::vector<double> scores = ScoreTrials(found, speakers ? *speakers : *tests, *tests);
  if (!cohort_) return scores;

  const auto cohort = prepare(*cohort_, AllRows(*cohort_), {});
  const CohortMoments of_tests = MeasureAgainstCohort(*tests, *cohort, cohort_top_);
  const CohortMoments of_enrolments = speakers ? MeasureAgainstCohort(*speakers, *cohort, cohort_top_) : of_tests;
  for (size_t i = 0; i < scores.size(); ++i) {
    scores[i] =
        (of_enrolments.Normalize(scores[i], found.enrolments[i]) + of_tests.Normalize(scores[i], found.tests[i])) / 2;
  }
  return scores;
}

}  // namespace senone
