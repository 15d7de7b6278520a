#include "src/speakers/backend/estimate-plda.h"

#include <cmath>
#include <numeric>
#include <utility>

#include "cudamatrix/ops/elementwise.h"
#include "cudamatrix/ops/reductions.h"
#include "cudamatrix/packed/packed-copy.h"
#include "cudamatrix/packed/packed-ops.h"
#include "cudamatrix/packed/packed-products.h"
#include "src/speakers/backend/count-classes.h"

// Each iteration works in the space where the present covariances are the identity and diag(psi). There the posterior
// of a speaker with n utterances, whose mean is u, is independent in each dimension: its variance is
// c = psi / (n psi + 1) and its mean is w = n c u. So nothing is inverted for a speaker or a count. Over K speakers and
// N utterances,
//
//   between = sum(diag(c) + w w') / K
//   within = (the covariance about the speakers' means) + sum(n diag(c) + n (u - w)(u - w)') / N.

namespace senone {
namespace {

class Estimator {
 public:
  Estimator(const SpeakerStatistics& statistics, const std::vector<int32_t>& counts)
      : device_(*statistics.within.device()),
        dim_(statistics.within.rows()),
        speakers_(std::ssize(counts)),
        utterances_(std::accumulate(counts.begin(), counts.end(), 0.0)),
        observed_within_(statistics.within),
        classes_(counts),
        class_of_speaker_(classes_.Of(device_, counts)),
        mean_(device_, dim_),
        offsets_(device_, speakers_, dim_, Contents::kUndefined),
        space_{CuMatrix<double>(device_, dim_, dim_), std::vector<double>(dim_, 1)} {
    AddColSum(1 / static_cast<double>(speakers_), statistics.speaker_means, 0, mean_);
    Copy(statistics.speaker_means, offsets_);
    AddToRows(-1, mean_, offsets_);
    SetConst(1, DiagonalOf(space_.transform));
  }

  void Iterate() {
    const CuMatrix<double> u(device_, speakers_, dim_, Contents::kUndefined);
    AddMatMat(1, offsets_, kNoTrans, space_.transform, kTrans, 0, u);
    const auto speakers = static_cast<double>(speakers_);

    Covariance between = SumOfDiagonals([&](double n, double psi) { return PosteriorVariance(n, psi) / speakers; });
    AddScatter(1 / speakers, u, [](double n, double psi) { return n * PosteriorVariance(n, psi); }, between);

    Covariance within =
        SumOfDiagonals([&](double n, double psi) { return n * PosteriorVariance(n, psi) / utterances_; });
    AddScatter(1 / utterances_, u, [](double n, double psi) { return std::sqrt(n) / (n * psi + 1); }, within);
    AddPacked(1, Transformed(space_.transform, observed_within_), 1, within);

    Diagonalization step = Diagonalize(between, within);
    CuMatrix<double> transform(device_, dim_, dim_, Contents::kUndefined);
    AddMatMat(1, step.transform, kNoTrans, space_.transform, kNoTrans, 0, transform);
    space_ = {std::move(transform), std::move(step.variances)};
  }

  Plda Result() const { return {CopyToHost(mean_), {dim_, dim_, CopyToHost(space_.transform)}, space_.variances}; }

 private:
  using Coefficient = std::function<double(double count, double psi)>;

  /// The sum over speakers of a diagonal matrix.
  Covariance SumOfDiagonals(const Coefficient& value) const {
    const CuMatrix<double> of_speaker(device_, speakers_, dim_, Contents::kUndefined);
    const CuMatrix<double> full(device_, dim_, dim_);
    GatherRows(classes_.Table(device_, space_.variances, value), class_of_speaker_, of_speaker);
    AddColSum(1, of_speaker, 0, DiagonalOf(full));
    Covariance sum(device_, dim_, Contents::kUndefined);
    CopyFromMat(full, kTakeLower, sum);
    return sum;
  }

  /// Adds alpha x x' to `sum` for each speaker, where x is their row of u times `factor`.
  void AddScatter(double alpha, ConstRows u, const Coefficient& factor, Covariance& sum) const {
    const CuMatrix<double> x(device_, speakers_, dim_, Contents::kUndefined);
    MultiplyByChosenRows(u, classes_.Table(device_, space_.variances, factor), class_of_speaker_, x);
    AddMat2(alpha, x, kTrans, 1, sum);
  }

  Device& device_;
  int64_t dim_;
  int64_t speakers_;
  double utterances_;
  const Covariance& observed_within_;
  CountClasses classes_;
  RowIndices class_of_speaker_;
  /// Of the speakers' means, and those less it.
  CuVector<double> mean_;
  CuMatrix<double> offsets_;
  Diagonalization space_;
};

}  // namespace

Plda EstimatePlda(const SpeakerStatistics& statistics, const std::vector<int32_t>& counts, int iterations) {
  Estimator estimator(statistics, counts);
  for (int i = 0; i < iterations; ++i) estimator.Iterate();
  return estimator.Result();
}

}  // namespace senone
