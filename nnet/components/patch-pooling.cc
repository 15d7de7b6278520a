#include "nnet/components/patch-pooling.h"

#include "cudamatrix/launch/map.h"

// A segment of each launch is a frame, and its rows are the pools or the patches.

namespace senone {
namespace {

template <class T, bool kMax>
struct Pooled : GatheredOperand {
  const T* x;
  int64_t stride;
  PoolLayout layout;

  SENONE_HOST_DEVICE Pooled Open(Place place) const {
    return {{}, x + place.segment * stride + place.row * layout.step * layout.channels, stride, layout};
  }
  SENONE_HOST_DEVICE float Get(int64_t channel) const {
    float result = kMax ? -kInfinity : 0;
    int patch = 0;
    do {  // NOLINT(cppcoreguidelines-avoid-do-while): the channels vectorise only if this loop is sure to run.
      const auto value = static_cast<float>(x[int64_t{patch} * layout.channels + channel]);
      result = kMax ? Max(value, result) : result + value;
    } while (++patch < layout.size);
    return kMax ? result : result / static_cast<float>(layout.size);
  }
  double Bytes(const Domain& domain) const { return static_cast<double>(domain.Cells()) * layout.step * sizeof(T); }
};

/// The sum over the pools that hold a patch. Only for the largest are `x` and `y` read; `y` is laid out as `dy` is.
template <class T, bool kMax>
struct GradientOfPatch : GatheredOperand {
  const T* x;
  const T* y;
  const T* dy;
  int64_t x_stride;
  int64_t y_stride;
  PoolLayout layout;

  struct Row {
    const T* x;
    const T* y;
    const T* dy;
    int64_t channels;
    int pools;
    float share;

    SENONE_HOST_DEVICE float Get(int64_t channel) const {
      float sum = 0;
      int pool = 0;
      do {  // NOLINT(cppcoreguidelines-avoid-do-while): as above.
        const int64_t cell = pool * channels + channel;
        const auto gradient = static_cast<float>(dy[cell]);
        sum += !kMax || static_cast<float>(x[channel]) == static_cast<float>(y[cell]) ? gradient : 0;
      } while (++pool < pools);
      return pools > 0 ? share * sum : 0;
    }
  };

  SENONE_HOST_DEVICE Row Open(Place place) const {
    const auto patch = static_cast<int>(place.row);
    const int first = CeilDiv(Max(patch - layout.size + 1, 0), layout.step);
    const int last = Min(patch / layout.step, layout.Pools() - 1);
    const int64_t at = place.segment * y_stride + int64_t{Min(first, last)} * layout.channels;
    return {kMax ? x + place.segment * x_stride + place.row * layout.channels : nullptr,
            kMax ? y + at : nullptr,
            dy + at,
            layout.channels,
            last - first + 1,
            kMax ? 1 : 1 / static_cast<float>(layout.size)};
  }
  static double Bytes(const Domain& domain) { return static_cast<double>(domain.Cells()) * sizeof(T); }
};

/// Sets each run of `channels` values in `result` from the operand that `make` gives for its type and the function.
template <class Make>
void MapRuns(const char* name, PoolFunction function, int channels, TensorView result, const Make& make) {
  const Domain runs = Domain{result.device(), result.cols() / channels, channels}.Repeated(result.rows());
  WithStorage(result.type(), [&]<class T>() {
    const auto out = By(SliceOfRow{channels}, Out(result.As<T>()));
    if (function == PoolFunction::kMax) return Map(name, runs, AssignOp{}, out, make.template operator()<T, true>());
    Map(name, runs, AssignOp{}, out, make.template operator()<T, false>());
  });
}

}  // namespace

void PatchPooling::Forward(const Pass& pass) const {
  const ConstTensorView x = pass.inputs[0];
  MapRuns("PatchPooling", function_, layout_.channels, pass.output,
          [&]<class T, bool kMax>() { return Pooled<T, kMax>{{}, x.As<T>().data(), x.stride(), layout_}; });
}

void PatchPooling::Backward(const Pass& pass) const {
  const ConstTensorView x = pass.inputs.empty() ? ConstTensorView() : pass.inputs[0];
  const ConstTensorView y = pass.output;
  const ConstTensorView dy = pass.output_gradient;
  MapRuns("PatchPooling.backward", function_, layout_.channels, pass.input_gradients[0], [&]<class T, bool kMax>() {
    return GradientOfPatch<T, kMax>{{},         x.As<T>().data(), y.As<T>().data(), dy.As<T>().data(),
                                    x.stride(), dy.stride(),      layout_};
  });
}

}  // namespace senone
