#include "nnet/components/time-delay.h"

#include <cmath>

#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/ops/products.h"
#include "cudamatrix/ops/tap-products.h"
#include "nnet/components/splice.h"
#include "nnet/components/weight-gradient.h"
#include "nnet/components/windows.h"
#include "nnet/padding.h"

// Each product runs over the whole batch, straight across the gaps between utterances. The gaps are zero and at least
// as wide as the context, so no utterance sees another.

namespace senone {
namespace {

constexpr const char* kForward = "AddMatMat.forward";
constexpr const char* kWeightGradient = "AddMatMat.weight-gradient";
constexpr const char* kInputGradient = "AddMatMat.input-gradient";

/// The input gradient is itself a time-delay layer over the output gradient, with the taps in reverse.
TimeContext Reversed(TimeContext context) {
  context.left = context.width - 1 - context.left;
  return context;
}

/// Copying the narrow side's taps side by side saves a pass over the wide side for each tap.
bool IsWorthSplicing(int64_t dim, int64_t other_dim) { return 2 * dim <= other_dim; }

double EarlierShare(const Pass& pass) { return pass.accumulate ? pass.earlier_scale : 0; }

void RunInTurn(const std::vector<Product>& terms, const char* name) {
  for (const Product& term : terms) {
    AddMatMat(1, term.a, term.transpose_a ? kTrans : kNoTrans, term.b, term.transpose_b ? kTrans : kNoTrans, term.beta,
              term.c, name);
  }
}

/// Whether they are what a library takes as one product.
bool IsOneProduct(const std::vector<Product>& terms) {
  return terms.size() == 1 && terms[0].a.cols() <= terms[0].a.stride() && terms[0].b.cols() <= terms[0].b.stride();
}

/// Leaves the sum pending or runs it in one launch, if the device can. `whole` is the matrix that has the result.
bool RunInTiles(const std::vector<Product>& terms, TensorView whole, const Frames& frames, PendingProduct* pending,
                const char* name) {
  if (pending != nullptr && pending->Offer(terms, whole)) return true;
  if (IsOneProduct(terms) || !CanTile(terms, whole)) return false;
  PendingProduct sum;
  sum.Offer(terms, whole) ? ClearPadding(frames, whole, &sum) : AddUpProducts(name, terms, whole);
  return true;
}

/// The weight's memory is also a matrix with a row for each output and tap.
TensorView ByTap(TensorView weight, int taps) {
  return {*weight.device(),     weight.type(),        weight.data(),
          weight.rows() * taps, weight.cols() / taps, weight.cols() / taps};
}

}  // namespace

std::vector<ParameterSpec> TimeDelay::ParameterSpecs() const {
  const int64_t fan_in = context_.width * input_dim_;
  return {{.name = "weight",
           .rows = output_dim_,
           .cols = fan_in,
           .spread = 1 / std::sqrt(static_cast<float>(fan_in)),
           .semi_orthogonal = semi_orthogonal_}};
}

std::vector<TimeDelay::Taps> TimeDelay::InputTaps(ConstTensorView x, TapsForm form) const {
  const TapWindows windows(context_, x.rows());
  const int width = context_.width;
  const bool are_neighbours = context_.dilation == 1 && x.stride() == x.cols();
  const bool would_waste_tiles = input_dim_ % ProductTile::kDepth != 0 || width > kMostTiledTerms;
  const bool may_overlap = form == TapsForm::kForTiles && would_waste_tiles;
  if (width == 1 || (are_neighbours && (width <= context_.subsample || may_overlap)))
    return {{windows.Inputs(x, 0, width), 0}};
  if (form == TapsForm::kSpliced)
    return {{SpliceTaps(windows.Inputs(x, 0, 1), width, context_.dilation * x.stride()), 0}};
  std::vector<Taps> taps;
  for (int tap = 0; tap < width; ++tap) taps.push_back({windows.Inputs(x, tap, 1), tap * input_dim_});
  return taps;
}

std::vector<Product> TimeDelay::OutputTerms(const Pass& pass, TapsForm form) const {
  const TensorView y = TapWindows(context_, pass.inputs[0].rows()).Outputs(pass.output);
  std::vector<Product> terms;
  for (const auto& [frames, first_col] : InputTaps(pass.inputs[0], form)) {
    const TensorView weight = pass.parameters[0].rounded.ColRange(first_col, frames.cols());
    terms.push_back({frames, weight, y, false, true, 1, first_col == 0 ? 0.0 : 1.0});
  }
  return terms;
}

std::vector<Product> TimeDelay::WeightGradientTerms(const Pass& pass, TapsForm form) const {
  const ConstTensorView dy = TapWindows(context_, pass.inputs[0].rows()).Outputs(pass.output_gradient);
  std::vector<Product> terms;
  for (const auto& [frames, first_col] : InputTaps(pass.inputs[0], form))
    terms.push_back({dy, frames, pass.parameters[0].gradient.ColRange(first_col, frames.cols()), true, false, 1, 0});
  return terms;
}

void TimeDelay::Forward(const Pass& pass) const {
  if (RunInTiles(OutputTerms(pass, TapsForm::kForTiles), pass.output, pass.frames, pass.pending, kForward)) return;
  RunInTurn(OutputTerms(pass, IsWorthSplicing(input_dim_, output_dim_) ? TapsForm::kSpliced : TapsForm::kApart),
            kForward);
}

void TimeDelay::Backward(const Pass& pass) const {
  TensorView dx = pass.input_gradients[0];
  MatrixView<float> gradient = pass.parameters[0].gradient;
  if (gradient.data() != nullptr && SetWeightGradientInTiles(pass)) gradient = {};
  if (dx.data() != nullptr && context_.subsample == 1 &&
      RunInTiles(InputGradientTerms(pass), dx, pass.input_frames, pass.pending, kInputGradient)) {
    dx = {};
  }
  if (dx.data() == nullptr && gradient.data() == nullptr) return;
  if (SplicesOutputGradient(pass)) return BackwardFromSplicedGradient(pass, dx, gradient);
  if (gradient.data() != nullptr) {
    // A small gradient takes a GPU two launches for each tap, and fills neither.
    const bool splices = IsWorthSplicing(input_dim_, output_dim_) || input_dim_ * output_dim_ <= int64_t{128} * 128;
    RunInTurn(WeightGradientTerms(pass, splices ? TapsForm::kSpliced : TapsForm::kApart), kWeightGradient);
  }
  if (dx.data() == nullptr) return;
  context_.subsample > 1 ? ScatterInputGradient(pass) : RunInTurn(InputGradientTerms(pass), kInputGradient);
}

bool TimeDelay::SetWeightGradientInTiles(const Pass& pass) const {
  const MatrixView<float> gradient = pass.parameters[0].gradient;
  const std::vector<Product> terms = WeightGradientTerms(pass, TapsForm::kForTiles);
  if (IsOneProduct(terms)) {
    const bool is_last_product = pass.input_gradients[0].data() == nullptr;
    return is_last_product && pass.pending != nullptr && pass.pending->Offer(terms, gradient);
  }
  if (!CanTile(terms, gradient) || terms[0].c.cols() % 8 != 0) return false;
  SetProductsSideBySide(kWeightGradient, terms, gradient);
  return true;
}

bool TimeDelay::SplicesOutputGradient(const Pass& pass) const {
  const TensorView weight = pass.parameters[0].rounded;
  return context_.width > 1 && context_.subsample == 1 && IsWorthSplicing(output_dim_, input_dim_) &&
         weight.stride() == weight.cols();
}

// With the gradient's taps interleaved to match ByTap, each of the two gradients is one product.
void TimeDelay::BackwardFromSplicedGradient(const Pass& pass, TensorView dx, MatrixView<float> gradient) const {
  const ConstTensorView dy = pass.output_gradient;
  const TapWindows windows(Reversed(context_), dy.rows());
  const ConstTensorView spliced =
      InterleaveTaps(windows.Inputs(dy, context_.width - 1, 1), context_.width, -context_.dilation * dy.stride());
  if (gradient.data() != nullptr)
    SetWeightGradient(spliced, windows.Outputs(pass.inputs[0]), ByTap(gradient, context_.width));
  if (dx.data() == nullptr) return;
  AddMatMat(1, spliced, kNoTrans, ByTap(pass.parameters[0].rounded, context_.width), kNoTrans, EarlierShare(pass),
            windows.Outputs(dx), kInputGradient);
}

std::vector<Product> TimeDelay::InputGradientTerms(const Pass& pass) const {
  const TapWindows windows(Reversed(context_), pass.output_gradient.rows());
  std::vector<Product> terms;
  for (int tap = 0; tap < context_.width; ++tap) {
    terms.push_back({windows.Inputs(pass.output_gradient, tap, 1),
                     pass.parameters[0].rounded.ColRange((context_.width - 1 - tap) * input_dim_, input_dim_),
                     windows.Outputs(pass.input_gradients[0]), false, false, 1, tap == 0 ? EarlierShare(pass) : 1.0});
  }
  return terms;
}

// With subsampling, each tap reaches only some of the input rows.
void TimeDelay::ScatterInputGradient(const Pass& pass) const {
  const TensorView dx = pass.input_gradients[0];
  const TapWindows windows(context_, dx.rows());
  if (!pass.accumulate) SetZero(dx);
  for (int tap = 0; tap < context_.width; ++tap) {
    AddMatMat(1, windows.Outputs(pass.output_gradient), kNoTrans,
              pass.parameters[0].rounded.ColRange(tap * input_dim_, input_dim_), kNoTrans, 1,
              windows.Inputs(dx, tap, 1), kInputGradient);
  }
}

}  // namespace senone
