#include "nnet/optimizers/semi-orthogonal.h"

#include <algorithm>

#include "cudamatrix/launch/team.h"
#include "cudamatrix/ops/elementwise.h"
#include "cudamatrix/ops/products.h"

namespace senone {
namespace {

/// Turns P = M M' into the matrix that multiplies M: I - 4 v (P / s^2 - I), with s^2 = tr(P P) / tr(P).
struct CorrectionProgram {
  float* p;
  int size;
  const int64_t* held_back;

  template <class Team>
  SENONE_HOST_DEVICE void operator()(const Team& team, int64_t /*item*/) const {
    float* const values = p;
    const int diagonal_step = size + 1;
    const auto diagonal = [=](int i) -> float& { return values[int64_t{i} * diagonal_step]; };
    const float trace = team.Sum(size, [=](int i) { return diagonal(i); });
    const float trace_of_square = team.Sum(size * size, [](int, float x) { return x * x; }, values);
    // The ratio is 1 at the constraint. Far from it, a full step could overshoot.
    const float ratio = static_cast<float>(size) * trace_of_square / (trace * trace);
    const bool moves = trace_of_square > 0 && (held_back == nullptr || *held_back == 0);
    const float speed = moves ? (ratio > 1.1F ? 0.125F : (ratio > 1.02F ? 0.25F : 0.5F)) : 0;
    const float factor = moves ? -speed * trace / trace_of_square : 0;
    team.Sync();
    team.Map(size * size, [=](int, float x) { return factor * x; }, values, values);
    team.Sync();
    team.ForEach(size, [=](int i) { diagonal(i) += 1 + speed; });
  }
};

int64_t ShortSide(const Parameter& weight) { return std::min(weight.value.rows(), weight.value.cols()); }
int64_t CorrectionSize(const Parameter& weight) { return AlignedStride(ShortSide(weight) * ShortSide(weight)); }

}  // namespace

SemiOrthogonalConstraint::SemiOrthogonalConstraint(Parameters& parameters) {
  int64_t scratch = 0;
  for (size_t i = 0; i < parameters.specs().size(); ++i) {
    if (!parameters.specs()[i].semi_orthogonal || parameters.specs()[i].frozen) continue;
    const Parameter& weight = weights_.emplace_back(parameters[i]);
    scratch = std::max(scratch, CorrectionSize(weight) + weight.value.rows() * weight.value.cols());
  }
  scratch_ = CuVector<float>(parameters.device(), scratch, Contents::kUndefined);
}

void SemiOrthogonalConstraint::Apply(const int64_t* held_back) {
  constexpr const char* kProduct = "AddMatMat.semi-orthogonal";
  Device& device = *scratch_.device();
  for (const Parameter& weight : weights_) {
    const MatrixView<float> m = weight.value;
    const int64_t size = ShortSide(weight);
    const bool wide = m.rows() == size;
    const MatrixView<float> p(device, scratch_.data(), size, size);
    const MatrixView<float> corrected(device, scratch_.data() + CorrectionSize(weight), m.rows(), m.cols());
    AddMatMat(1, m, wide ? kNoTrans : kTrans, m, wide ? kTrans : kNoTrans, 0, p, kProduct);
    RunTeams(device, {"SemiOrthogonal", 12 * static_cast<double>(size * size)}, {1, size * size / 8, size * size},
             CorrectionProgram{p.data(), static_cast<int>(size), held_back});
    AddMatMat(1, wide ? p : m, kNoTrans, wide ? m : p, kNoTrans, 0, corrected, kProduct);
    Convert(corrected, m);
    UpdateRoundedCopy(weight);
  }
}

}  // namespace senone
