#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cudamatrix/launch/domain.h"
#include "cudamatrix/ops/pending-product.h"
#include "cudamatrix/views.h"

namespace senone {

/// Which input frames make an output frame.
struct TimeContext {
  /// Output frame t reads input frames t * subsample + (k - left) * dilation, for k from 0 to width - 1.
  int width = 1;
  int left = 0;
  int dilation = 1;
  int subsample = 1;
  /// Whether zeros stand for frames outside the utterance. If not, outputs that would need them are dropped.
  bool padded = true;
  /// Whether there is instead one output for each utterance, made from all its frames.
  bool pools = false;
  /// Whether it steps through each utterance. The batch's first row is then padding.
  bool recurrent = false;

  int FramesBefore() const { return left * dilation; }
  int FramesAfter() const { return (width - 1 - left) * dilation; }
};

struct ParameterSpec {
  std::string name;
  int64_t rows = 1;
  int64_t cols = 0;
  /// Values start uniform within `spread` of `centre`.
  float centre = 0;
  float spread = 0;
  /// If false, it is a statistic that the component keeps itself, and has no gradient.
  bool trained = true;
  bool semi_orthogonal = false;
  /// Training leaves it as it is.
  bool frozen = false;
};

struct Parameter {
  MatrixView<float> value;
  /// The value in the network's precision, for products.
  TensorView rounded;
  /// Null if it is frozen.
  MatrixView<float> gradient;
};

/// Where a batch's utterances lie among the rows of one matrix. The other rows are padding. All pointers are to the
/// device, so that one graph serves every batch of a size.
struct Frames {
  /// For each row, its utterance, or -1.
  const int32_t* utterance_of_row = nullptr;
  /// For each utterance, its rows. The first is never empty; places that the batch does not use are.
  const RowSpan* spans = nullptr;
  int64_t utterances = 0;
  /// The number of rows that are not padding.
  const int32_t* count = nullptr;
  /// In a recurrent network, no utterance has more rows than this.
  int64_t longest = 0;

  /// All cells of `x`, with zeros written to the padding.
  template <class View>
  Domain Masked(const View& x) const {
    return Over(x).Masked(utterance_of_row);
  }
  /// The cells of `x` that are not padding, an utterance to a segment.
  template <class View>
  Domain ByUtterance(const View& x) const {
    return Over(x).BySegment(spans, utterances);
  }
};

/// Lives on the device.
struct TrainingClock {
  uint32_t seed;
  /// Updates made so far.
  uint32_t step;
  /// How many batches the running statistics had seen before step 0.
  uint32_t earlier_batches;
};

/// Everything that one call of a component works on.
struct Pass {
  bool training = false;
  const TrainingClock* clock = nullptr;
  Frames input_frames;
  Frames frames;
  std::vector<Parameter> parameters;
  /// In Backward, these two hold values only if the traits ask for them.
  std::vector<ConstTensorView> inputs;
  TensorView output;
  /// The component's own, from Forward until the end of Backward.
  MatrixView<float> saved;
  /// In an engine with streams, a row for each utterance that lasts from one batch to the next. Otherwise null.
  MatrixView<float> carried;

  TensorView output_gradient;
  std::vector<TensorView> input_gradients;
  /// Add to the input gradient instead of setting it. Only if the traits allow.
  bool accumulate = false;
  /// What a separable component that accumulates first multiplies that gradient by.
  float earlier_scale = 1;
  /// If not null, a separable component may leave its last product here, and the next one runs it in its first sweep.
  PendingProduct* pending = nullptr;

  /// Where `saved` has blocks of a row for each utterance, from `first_row` on.
  MatrixView<float> SavedBlock(int block, int first_row = 0) const {
    return saved.RowRange(first_row + block * frames.utterances, frames.utterances);
  }
};

/// Of a component's input in a batch, padding included.
struct PassSizes {
  int64_t rows;
  int64_t utterances;
  int64_t longest;
  bool training = true;
  ElementType precision = ElementType::kFloat;
};

/// What the planner must know of a component.
struct Traits {
  int backward_reads_inputs = 0;  ///< How many, from the first.
  bool backward_reads_output = false;
  /// The output may be the memory of the first input. That input's gradient is the memory of the output's, unless it
  /// accumulates.
  bool works_in_place = false;
  /// It writes zeros to the padding of its output and input gradients. Otherwise anything may be left there.
  bool clears_padding = false;
  /// A product reads padding, which must be zero. It can leave out its input gradient (a null view).
  bool is_product = false;
  /// It has one input, and can add to that one's gradient.
  bool accumulates = false;
  /// Its second input is pooled, though the first and the output are not.
  bool broadcasts = false;
  /// It is a product that takes Pass::pending, and can make either gradient without the other.
  bool is_separable = false;
  /// Which input, and whether the output's gradient, it reads as Fresh.
  int absorbs_input = -1;
  bool absorbs_gradient = false;
  /// If not 0, its second input's gradient is the output's times this. It can leave that out (a null view), and then
  /// clears the padding of the output's instead.
  float skip_scale = 0;
  /// Each input's gradient is just the output's.
  bool passes_gradient = false;
};

/// A node's computation. It is immutable: parameters and buffers come with each pass, and it never updates weights.
class Component {
 public:
  virtual ~Component() = default;

  virtual int64_t InputDim() const = 0;
  virtual int64_t DimOfInput(size_t /*input*/) const { return InputDim(); }
  virtual int64_t OutputDim() const { return InputDim(); }
  virtual Traits GetTraits() const = 0;
  virtual TimeContext Context() const { return {}; }
  virtual std::vector<ParameterSpec> ParameterSpecs() const { return {}; }
  /// The rows of Pass::saved, which has InputDim() columns.
  virtual int64_t SavedRows(const PassSizes& /*sizes*/) const { return 0; }
  /// The columns of Pass::carried.
  virtual int64_t CarriedDim() const { return 0; }

  /// Sets the output.
  virtual void Forward(const Pass& pass) const = 0;
  /// Sets the gradients of the inputs and the parameters.
  virtual void Backward(const Pass& pass) const = 0;
};

/// A component whose output is as wide as its input.
class SameDimComponent : public Component {
 public:
  explicit SameDimComponent(int64_t dim) : dim_(dim) {}
  int64_t InputDim() const final { return dim_; }

 private:
  int64_t dim_;
};

}  // namespace senone
