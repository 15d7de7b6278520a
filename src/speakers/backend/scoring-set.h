#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "src/speakers/backend/back-end.h"
#include "src/speakers/backend/count-classes.h"
#include "src/speakers/backend/row-ops.h"

namespace senone {

/// Embeddings made ready for one way of scoring. Each has a row of numbers for when it is the enrolment and one for
/// when it is the test, and a trial's score is the dot product of the two. Only the tests' rows are kept.
class ScoringSet {
 public:
  /// `embeddings` must outlive it.
  ScoringSet(const Embeddings& embeddings, std::vector<int32_t> rows)
      : embeddings_(embeddings), rows_(std::move(rows)) {}
  virtual ~ScoringSet() = default;

  int64_t Size() const { return std::ssize(rows_); }
  const std::string& Key(int64_t member) const { return embeddings_.keys[rows_[member]]; }
  const std::string& Source() const { return embeddings_.name; }

  virtual CuMatrix<double> AsEnrolments(int64_t first, int64_t count) const = 0;
  virtual CuMatrix<double> AsTests() const = 0;
  /// For each i, the score of row choice[i] of `enrolments` and the member tests[i].
  virtual std::vector<double> Score(ConstRows enrolments, std::span<const int32_t> choice,
                                    std::span<const int32_t> tests) const = 0;

 protected:
  const Embeddings& embeddings_;
  /// The members' rows there.
  std::vector<int32_t> rows_;
};

/// Throws if an embedding is all zeros.
std::unique_ptr<ScoringSet> NewCosineSet(Device& device, const Embeddings& embeddings, std::vector<int32_t> rows);

/// `counts` says of how many utterances each of the `rows` is the mean. Sets fit each other if they have the same
/// `classes`.
std::unique_ptr<ScoringSet> NewPldaSet(Device& device, const Embeddings& embeddings, std::vector<int32_t> rows,
                                       std::vector<int32_t> counts, const BackEnd& back_end,
                                       const CountClasses& classes);

}  // namespace senone
