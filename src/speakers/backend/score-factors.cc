#include "src/speakers/backend/score-factors.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "cudamatrix/ops/elementwise.h"
#include "cudamatrix/ops/reductions.h"
#include "src/speakers/backend/projector.h"

namespace senone {
namespace {

/// In each dimension of PLDA's space, a test v is N(a u, s) if it is of the speaker whose n utterances have the mean u,
/// and N(0, 1 + psi) if not. The log of the ratio is
///
///   (a u / s) v  -  (a u)^2 / 2s  +  [v^2 (1 / (1 + psi) - 1 / s) + log((1 + psi) / s)] / 2.
///
/// So an enrolment's row is a u / s, the sum of the second terms, and a 1 that picks its count's class. A test's row is
/// v, a 1, and for each class the sum of the third terms.
class PldaFactorizer {
 public:
  PldaFactorizer(Device& device, const Plda& plda, const CountClasses& classes)
      : device_(device),
        dim_(std::ssize(plda.psi)),
        classes_(classes),
        to_space_(device, dim_, plda.mean, plda.transform),
        precisions_(classes.Table(device, plda.psi, [](double n, double psi) { return 1 / (psi + 1 / n); })),
        cross_terms_(classes.Table(device, plda.psi, [](double n, double psi) { return A(n, psi) / S(n, psi); })),
        enrolment_terms_(classes.Table(device, plda.psi,
                                       [](double n, double psi) { return -A(n, psi) * A(n, psi) / (2 * S(n, psi)); })),
        test_terms_(
            classes.Table(device, plda.psi, [](double n, double psi) { return (1 / (1 + psi) - 1 / S(n, psi)) / 2; })),
        constants_(device, classes.Size()),
        class_marks_(device, classes.Size(), classes.Size()) {
    const auto log_ratio = [](double n, double psi) { return std::log((1 + psi) / S(n, psi)); };
    AddRowSum(0.5, classes.Table(device, plda.psi, log_ratio), 0, constants_);
    SetConst(1, DiagonalOf(class_marks_));
  }

  int64_t Width() const { return dim_ + 1 + classes_.Size(); }

  void operator()(CuMatrix<double> projected, std::span<const int32_t> counts, Rows enrolments, Rows tests) const {
    const CuMatrix<double> u = to_space_(std::move(projected));
    const CuMatrix<double> scratch(device_, u.rows(), dim_, Contents::kUndefined);
    const RowIndices classes = classes_.Of(device_, counts);
    // To the length that the model expects of a mean of so many utterances.
    MultiplyByChosenRows(u, precisions_, classes, scratch);
    NormalizeRows(scratch, static_cast<double>(dim_), u);

    const Rows test_sums = tests.ColRange(dim_ + 1, classes_.Size());
    Square(u, scratch);
    Copy(u, tests.ColRange(0, dim_));
    SetConst(1, tests.Col(dim_));
    AddMatMat(1, scratch, kNoTrans, test_terms_, kTrans, 0, test_sums);
    AddToRows(1, constants_, test_sums);

    MultiplyByChosenRows(u, cross_terms_, classes, enrolments.ColRange(0, dim_));
    MultiplyByChosenRows(scratch, enrolment_terms_, classes, scratch);
    AddRowSum(1, scratch, 0, enrolments.Col(dim_));
    GatherRows(class_marks_, classes, enrolments.ColRange(dim_ + 1, classes_.Size()));
  }

 private:
  static double A(double n, double psi) { return n * PosteriorVariance(n, psi); }
  static double S(double n, double psi) { return 1 + PosteriorVariance(n, psi); }

  Device& device_;
  int64_t dim_;
  const CountClasses& classes_;
  AffineMap to_space_;
  // A row for each class.
  CuMatrix<double> precisions_;
  CuMatrix<double> cross_terms_;
  CuMatrix<double> enrolment_terms_;
  CuMatrix<double> test_terms_;
  CuVector<double> constants_;
  CuMatrix<double> class_marks_;
};

void CheckNoneIsZero(const Embeddings& embeddings, std::span<const int32_t> rows) {
  for (const int32_t row : rows) {
    if (std::ranges::any_of(embeddings.Row(row), [](float value) { return value != 0; })) continue;
    throw Error(fmt::format("{}: '{}' is all zeros, so it has no cosine", embeddings.name, embeddings.keys[row]));
  }
}

}  // namespace

ScoreFactors MakeScoreFactors(Device& device, const BackEnd& back_end, const Embeddings& embeddings,
                              std::span<const int32_t> rows, std::span<const int32_t> counts,
                              const CountClasses& all_counts) {
  const ProfileScope scope(device, "projection");
  if (!back_end.plda && back_end.projection.IsEmpty()) CheckNoneIsZero(embeddings, rows);
  const Projector project(device, embeddings.dim, back_end.projection);
  std::optional<PldaFactorizer> plda;
  if (back_end.plda) plda.emplace(device, *back_end.plda, all_counts);
  const int64_t total = std::ssize(rows);
  const int64_t width = plda ? plda->Width() : back_end.projection.OutputDim(embeddings.dim);
  ScoreFactors factors{{device, total, width, Contents::kUndefined},
                       {device, plda ? total : 0, width, Contents::kUndefined}};
  for (int64_t first = 0; first < total; first += kEmbeddingBatchRows) {
    const int64_t size = std::min(kEmbeddingBatchRows, total - first);
    CuMatrix<double> batch = project(embeddings, rows.subspan(first, size));
    const Rows tests = factors.tests.RowRange(first, size);
    if (plda) {
      (*plda)(std::move(batch), counts.subspan(first, size), factors.enrolments.RowRange(first, size), tests);
    } else {
      NormalizeRows(batch, 1, batch);
      Copy(batch, tests);
    }
  }
  return factors;
}

}  // namespace senone
