#pragma once

#include <cstdint>
#include <span>

#include "src/speakers/backend/back-end.h"
#include "src/speakers/backend/count-classes.h"
#include "src/speakers/backend/row-ops.h"

namespace senone {

/// Two rows for each embedding, such that a trial's score is the dot product of its enrolment's row of `Enrolments()`
/// and its test's row of `tests`.
struct ScoreFactors {
  CuMatrix<double> tests;
  /// Empty where they are the same as `tests`.
  CuMatrix<double> enrolments;

  ConstRows Enrolments() const { return enrolments.rows() == 0 ? tests : enrolments; }
};

/// `counts` says of how many utterances each of the `rows` is the mean. Factors fit each other if they were made with
/// the same `all_counts`, which holds every count in use.
ScoreFactors MakeScoreFactors(Device& device, const BackEnd& back_end, const Embeddings& embeddings,
                              std::span<const int32_t> rows, std::span<const int32_t> counts,
                              const CountClasses& all_counts);

}  // namespace senone
