#include <algorithm>
#include <cmath>
#include <utility>

#include "cudamatrix/ops/elementwise.h"
#include "cudamatrix/ops/reductions.h"
#include "src/speakers/backend/projector.h"
#include "src/speakers/backend/scoring-set.h"

// In each dimension of PLDA's space, a test v is N(a u, s) if it is of the speaker whose n utterances have the mean u,
// and N(0, 1 + psi) if it is not. The log of the ratio is
//
//   (a u / s) v  -  (a u)^2 / 2s  +  [v^2 (1 / (1 + psi) - 1 / s) + log((1 + psi) / s)] / 2.
//
// So an enrolment's row is a u / s, the sum of the second terms, and a 1 that picks the class of its n. A test's row is
// v, a 1, and for each class the sum of the third terms.

namespace senone {
namespace {

double A(double n, double psi) { return n * PosteriorVariance(n, psi); }
double S(double n, double psi) { return 1 + PosteriorVariance(n, psi); }

double CrossTerm(double n, double psi) { return A(n, psi) / S(n, psi); }
double EnrolmentTerm(double n, double psi) { return -A(n, psi) * CrossTerm(n, psi) / 2; }
double TestTerm(double n, double psi) { return (1 / (1 + psi) - 1 / S(n, psi)) / 2; }
double ConstantTerm(double n, double psi) { return std::log((1 + psi) / S(n, psi)) / 2; }
/// The inverse of the variance that the mean of n utterances has.
double Precision(double n, double psi) { return 1 / (psi + 1 / n); }

class PldaSet final : public ScoringSet {
 public:
  PldaSet(Device& device, const Embeddings& embeddings, std::vector<int32_t> rows, std::vector<int32_t> counts,
          const BackEnd& back_end, const CountClasses& classes)
      : ScoringSet(embeddings, std::move(rows)),
        device_(device),
        dim_(std::ssize(back_end.plda.psi)),
        counts_(std::move(counts)),
        classes_(classes),
        cross_terms_(classes.Table(device, back_end.plda.psi, CrossTerm)),
        enrolment_terms_(classes.Table(device, back_end.plda.psi, EnrolmentTerm)),
        class_marks_(device, classes.Size(), classes.Size()),
        tests_(device, Size(), dim_ + 1 + classes.Size(), Contents::kUndefined) {
    SetConst(1, DiagonalOf(class_marks_));
    FillTests(back_end.projection, back_end.plda);
  }

  CuMatrix<double> AsEnrolments(int64_t first, int64_t count) const override {
    const ConstRows u = tests_.RowRange(first, count).ColRange(0, dim_);
    const RowIndices classes = ClassesOf(first, count);
    CuMatrix<double> rows(device_, count, tests_.cols(), Contents::kUndefined);
    const Rows terms = rows.ColRange(0, dim_);
    Square(u, terms);
    MultiplyByChosenRows(terms, enrolment_terms_, classes, terms);
    AddRowSum(1, terms, 0, rows.Col(dim_));
    MultiplyByChosenRows(u, cross_terms_, classes, terms);
    GatherRows(class_marks_, classes, ClassColumns(rows));
    return rows;
  }

  CuMatrix<double> AsTests() const override {
    CuMatrix<double> rows(device_, tests_.rows(), tests_.cols(), Contents::kUndefined);
    Copy(tests_, rows);
    return rows;
  }

  std::vector<double> Score(ConstRows enrolments, std::span<const int32_t> choice,
                            std::span<const int32_t> tests) const override {
    return CopyToHost(DotChosenRows<double, double>(enrolments, choice, tests_, tests));
  }

 private:
  RowIndices ClassesOf(int64_t first, int64_t count) const {
    return classes_.Of(device_, std::span(counts_).subspan(first, count));
  }
  Rows ClassColumns(Rows rows) const { return rows.ColRange(dim_ + 1, classes_.Size()); }

  void FillTests(const Projection& projection, const Plda& plda) {
    const Projector project(device_, embeddings_.dim, projection);
    const AffineMap to_space(device_, dim_, plda.mean, plda.transform);
    const CuMatrix<double> precisions = classes_.Table(device_, plda.psi, Precision);
    const CuMatrix<double> test_terms = classes_.Table(device_, plda.psi, TestTerm);
    const CuVector<double> constants(device_, classes_.Size());
    AddRowSum(1, classes_.Table(device_, plda.psi, ConstantTerm), 0, constants);
    for (int64_t first = 0; first < Size(); first += kEmbeddingBatchRows) {
      const int64_t count = std::min(kEmbeddingBatchRows, Size() - first);
      const CuMatrix<double> v = to_space(project(embeddings_, std::span(rows_).subspan(first, count)));
      const CuMatrix<double> scratch(device_, count, dim_, Contents::kUndefined);
      // To the length that the model expects.
      MultiplyByChosenRows(v, precisions, ClassesOf(first, count), scratch);
      NormalizeRows(scratch, static_cast<double>(dim_), v);

      const Rows rows = tests_.RowRange(first, count);
      Copy(v, rows.ColRange(0, dim_));
      SetConst(1, rows.Col(dim_));
      Square(v, scratch);
      AddMatMat(1, scratch, kNoTrans, test_terms, kTrans, 0, ClassColumns(rows));
      AddToRows(1, constants, ClassColumns(rows));
    }
  }

  Device& device_;
  int64_t dim_;
  std::vector<int32_t> counts_;
  CountClasses classes_;
  // These three have a row for each class.
  CuMatrix<double> cross_terms_;
  CuMatrix<double> enrolment_terms_;
  CuMatrix<double> class_marks_;
  CuMatrix<double> tests_;
};

}  // namespace

std::unique_ptr<ScoringSet> NewPldaSet(Device& device, const Embeddings& embeddings, std::vector<int32_t> rows,
                                       std::vector<int32_t> counts, const BackEnd& back_end,
                                       const CountClasses& classes) {
  return std::make_unique<PldaSet>(device, embeddings, std::move(rows), std::move(counts), back_end, classes);
}

}  // namespace senone
