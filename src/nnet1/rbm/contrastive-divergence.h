#pragma once

#include <cstdint>

#include "cudamatrix/cu-matrix.h"
#include "src/nnet1/c-random.h"
#include "src/nnet1/model.h"

namespace senone {

struct RbmRates {
  float rate = 0;
  float momentum = 0;
  float l2_penalty = 0;
};

/// Lives on the device, so that a step never waits for the host.
struct RbmStatus {
  /// Half the squared error of the reconstructions, over all steps.
  double loss = 0;
  /// Reconstructions of Gaussian units that spread twice as far as the data mean that the weights are about to explode.
  /// Such a step scales all weights by `rescue_scale` instead of updating them, and lowers the rate.
  int32_t rescues = 0;
  struct Step {
    /// 0 unless the latest step was a rescue.
    float rescue_scale = 0;
    float rate_factor = 1;
  } step;
};

/// An RBM on a device, trained by contrastive divergence with one step of sampling.
class ContrastiveDivergence {
 public:
  /// It samples as Kaldi's CPU build does from this seed.
  ContrastiveDivergence(const Nnet1Layer& rbm, Device& device, ElementType precision, uint32_t seed);

  /// New rates also undo the lowering by rescues.
  void SetRates(const RbmRates& rates);
  /// Queues an update from these frames. In a short batch, each counts only as much as in the largest so far.
  void Step(ConstTensorView frames);

  /// These two wait for the device.
  RbmStatus Status() const { return CopyToHost(status_).front(); }
  void CopyTo(Nnet1Layer& rbm) const;

 private:
  /// Float or bf16, as the products' operands are.
  struct Operand {
    CuVector<std::byte> memory;
    TensorView view;
  };

  Operand NewOperand(int64_t rows, int64_t cols) const;
  void Reserve(int64_t frames);
  ConstTensorView RoundedWeights() const { return precision_ == ElementType::kFloat ? weights_ : rounded_.view; }
  /// Gives a product with the weights, before the bias.
  MatrixView<float> Drive(ConstTensorView units, bool towards_hidden) const;
  void SampleHidden(ConstTensorView data, TensorView hidden, TensorView samples);
  void Reconstruct(ConstTensorView samples, ConstTensorView data, TensorView reconstruction);
  void ContrastHidden(ConstTensorView reconstruction, ConstTensorView hidden, TensorView negated);
  void Update(int64_t frames);

  Device& device_;
  ElementType precision_;
  int64_t visible_dim_;
  int64_t hidden_dim_;
  RbmUnits visible_units_;
  RbmUnits hidden_units_;
  CRandom seeds_;
  CuVector<uint32_t> column_jumps_;
  RbmRates rates_;
  bool rates_are_new_ = true;

  CuMatrix<float> weights_;
  CuMatrix<float> weight_gradient_;
  CuMatrix<float> weight_velocity_;
  Operand rounded_;
  /// The visible units' and then the hidden units'.
  CuVector<float> biases_;
  CuVector<float> bias_gradient_;
  CuVector<float> bias_velocity_;
  CuMatrix<float> column_sums_;
  CuVector<RbmStatus> status_;

  /// The data's rows and then the reconstruction's, whose hidden units are negated: the gradient is then one product.
  Operand visible_;
  Operand hidden_;
  CuMatrix<float> drive_;
};

}  // namespace senone
