#include "nnet/components/frame-splice.h"

#include "cudamatrix/launch/map.h"

namespace senone {
namespace {

/// A padding row is an utterance of its own.
SENONE_HOST_DEVICE RowSpan SpanAround(const Frames& frames, int32_t row) {
  const int32_t utterance = frames.utterance_of_row[row];
  return utterance < 0 ? RowSpan{row, row + 1} : frames.spans[utterance];
}

/// Row k of segment t is the frame at offset k from frame t.
struct FrameAtOffset {
  static constexpr bool kVariesByRow = true;
  Frames frames;
  const float* offsets;

  SENONE_HOST_DEVICE int64_t Offset(Place place, int64_t stride) const {
    const auto row = static_cast<int32_t>(place.segment);
    const RowSpan span = SpanAround(frames, row);
    return Min(Max(row + static_cast<int32_t>(offsets[place.row]), span.begin), span.end - 1) * stride;
  }
  static bool Fits(int64_t rows, int64_t cols, const Domain& domain) { return SegmentRow::Fits(rows, cols, domain); }
};

/// The sum of the gradients of a frame's copies.
template <class T>
struct SumOfCopies : GatheredOperand {
  const T* data;
  int64_t stride;
  Frames frames;
  const float* offsets;
  int taps;
  int dim;
  int32_t row;

  SENONE_HOST_DEVICE SumOfCopies Open(Place place) const {
    return {{}, data, stride, frames, offsets, taps, dim, static_cast<int32_t>(place.row)};
  }
  SENONE_HOST_DEVICE float Get(int64_t col) const {
    const RowSpan span = SpanAround(frames, row);
    float sum = 0;
    for (int tap = 0; tap < taps; ++tap) {
      const int32_t reader = row - static_cast<int32_t>(offsets[tap]);
      const int32_t begin = row == span.begin ? span.begin : Max(reader, span.begin);
      const int32_t end = row == span.end - 1 ? span.end : Min(reader + 1, span.end);
      for (int32_t t = begin; t < end; ++t) sum += static_cast<float>(data[t * stride + int64_t{tap} * dim + col]);
    }
    return sum;
  }
  double Bytes(const Domain& domain) const { return static_cast<double>(domain.Cells()) * taps * sizeof(T); }
};

}  // namespace

void FrameSplice::Forward(const Pass& pass) const {
  const TensorView y = pass.output;
  Map("FrameSplice", Domain{y.device(), std::ssize(offsets_), input_dim_}.Repeated(y.rows()), AssignOp{},
      By(SliceOfRow{input_dim_}, Out(y)),
      By(FrameAtOffset{pass.frames, pass.parameters[0].value.data()}, In(pass.inputs[0])));
}

void FrameSplice::Backward(const Pass& pass) const {
  const ConstTensorView dy = pass.output_gradient;
  const TensorView dx = pass.input_gradients[0];
  const float* offsets = pass.parameters[0].value.data();
  const auto taps = static_cast<int>(offsets_.size());
  const auto dim = static_cast<int>(input_dim_);
  WithStorage(dx.type(), [&]<class T>() {
    Map("FrameSplice.backward", Over(dx), AssignOp{}, Out(dx.As<T>()),
        SumOfCopies<T>{{}, dy.As<T>().data(), dy.stride(), pass.frames, offsets, taps, dim, 0});
  });
}

}  // namespace senone
