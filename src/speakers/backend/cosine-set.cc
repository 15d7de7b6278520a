#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "cudamatrix/ops/elementwise.h"
#include "src/speakers/backend/scoring-set.h"

namespace senone {
namespace {

/// Both rows are the embedding at unit length. A test is read from the floats as they lie and its score is scaled
/// afterwards, since a copy in double would take longer than a million trials do.
class CosineSet final : public ScoringSet {
 public:
  CosineSet(Device& device, const Embeddings& embeddings, std::vector<int32_t> rows)
      : ScoringSet(embeddings, std::move(rows)),
        values_(Device::Cpu(), embeddings.values.data(), embeddings.Count(), embeddings.dim) {
    if (device.properties().is_gpu) {
      on_gpu_ = CuMatrix<float>(device, values_.rows(), values_.cols(), embeddings.values);
      values_ = on_gpu_;
    }
    for (const double square : CopyToHost(DotChosenRows(values_, rows_, values_, rows_))) {
      if (square == 0)
        throw Error(fmt::format("{}: '{}' is all zeros, so it has no cosine", Source(), Key(std::ssize(scales_))));
      scales_.push_back(1 / std::sqrt(square));
    }
  }

  CuMatrix<double> AsEnrolments(int64_t first, int64_t count) const override {
    Device& device = *values_.device();
    CuMatrix<double> rows = LoadRows(device, embeddings_, std::span(rows_).subspan(first, count));
    MulRowsVec(CuVector<double>(device, std::span(scales_).subspan(first, count)), rows);
    return rows;
  }

  CuMatrix<double> AsTests() const override { return AsEnrolments(0, Size()); }

  std::vector<double> Score(ConstRows enrolments, std::span<const int32_t> choice,
                            std::span<const int32_t> tests) const override {
    std::vector<int32_t> rows;
    for (const int32_t test : tests) rows.push_back(rows_[test]);
    std::vector<double> scores = CopyToHost(DotChosenRows(enrolments, choice, values_, rows));
    for (size_t i = 0; i < scores.size(); ++i) scores[i] *= scales_[tests[i]];
    return scores;
  }

 private:
  MatrixView<const float> values_;
  CuMatrix<float> on_gpu_;
  std::vector<double> scales_;
};

}  // namespace

std::unique_ptr<ScoringSet> NewCosineSet(Device& device, const Embeddings& embeddings, std::vector<int32_t> rows) {
  return std::make_unique<CosineSet>(device, embeddings, std::move(rows));
}

}  // namespace senone
