#include "nnet/components/patch-pooling.h"

#include "cudamatrix/launch/team.h"

namespace senone {
namespace {

/// An item is one pool of one frame.
template <class T>
struct PoolProgram {
  PoolLayout layout;
  PoolFunction function;
  MatrixRows<const T> x;
  MatrixRows<T> y;

  template <class Team>
  SENONE_HOST_DEVICE void operator()(const Team& team, int64_t item) const {
    const int channels = layout.channels;
    const int64_t frame = item / layout.Pools();
    const int64_t pool = item % layout.Pools();
    const T* patch = x[frame] + pool * layout.step * channels;
    T* result = y[frame] + pool * channels;
    const float share = function == PoolFunction::kMax ? 1 : 1 / static_cast<float>(layout.size);
    team.Map(channels, [=](int, float value) { return share * value; }, result, patch);
    for (int i = 1; i < layout.size; ++i) {
      team.Sync();
      patch += channels;
      if (function == PoolFunction::kMax) {
        team.Map(channels, [](int, float largest, float value) { return Max(largest, value); }, result, result, patch);
      } else {
        team.Map(channels, [=](int, float sum, float value) { return sum + share * value; }, result, result, patch);
      }
    }
  }
};

/// An item is one patch of one frame, which sums over the pools that hold it. The mean reads neither `x` nor `y`.
template <class T>
struct PoolBackwardProgram {
  PoolLayout layout;
  PoolFunction function;
  MatrixRows<const T> x;
  MatrixRows<const T> y;
  MatrixRows<const T> dy;
  MatrixRows<T> dx;

  template <class Team>
  SENONE_HOST_DEVICE void operator()(const Team& team, int64_t item) const {
    const int channels = layout.channels;
    const int64_t frame = item / layout.patches;
    const auto patch = static_cast<int>(item % layout.patches);
    const int64_t patch_col = int64_t{patch} * channels;
    T* result = dx[frame] + patch_col;
    const float share = 1 / static_cast<float>(layout.size);
    team.Map(channels, [](int) { return 0.0F; }, result);
    const int last = Min(patch / layout.step, layout.Pools() - 1);
    for (int pool = CeilDiv(Max(patch - layout.size + 1, 0), layout.step); pool <= last; ++pool) {
      team.Sync();
      const int64_t pool_col = int64_t{pool} * channels;
      if (function == PoolFunction::kMax) {
        team.Map(
            channels,
            [](int, float sum, float gradient, float value, float largest) {
              return sum + (value == largest ? gradient : 0);
            },
            result, result, dy[frame] + pool_col, x[frame] + patch_col, y[frame] + pool_col);
      } else {
        team.Map(
            channels, [=](int, float sum, float gradient) { return sum + share * gradient; }, result, result,
            dy[frame] + pool_col);
      }
    }
  }
};

/// A team for each run of `channels` values in `result`.
template <class Program>
void ForEachRun(const char* name, const PoolLayout& layout, ConstTensorView result, double bytes,
                const Program& program) {
  const int64_t cells = result.rows() * result.cols();
  RunTeams(*result.device(), {name, bytes, static_cast<double>(cells * layout.size)},
           {cells / layout.channels, layout.channels / 4, int64_t{layout.channels} * layout.size}, program);
}

}  // namespace

void PatchPooling::Forward(const Pass& pass) const {
  const ConstTensorView x = pass.inputs[0];
  const TensorView y = pass.output;
  WithStorage(y.type(), [&]<class T>() {
    ForEachRun("PatchPooling", layout_, y, static_cast<double>(x.Bytes() + y.Bytes()),
               PoolProgram<T>{layout_, function_, x.As<T>(), y.As<T>()});
  });
}

void PatchPooling::Backward(const Pass& pass) const {
  const ConstTensorView x = pass.inputs.empty() ? ConstTensorView() : pass.inputs[0];
  const ConstTensorView dy = pass.output_gradient;
  const TensorView dx = pass.input_gradients[0];
  const auto bytes = static_cast<double>(x.Bytes() + pass.output.Bytes() + dy.Bytes() + dx.Bytes());
  WithStorage(dx.type(), [&]<class T>() {
    ForEachRun("PatchPooling.backward", layout_, dx, bytes,
               PoolBackwardProgram<T>{layout_, function_, x.As<T>(), pass.output.As<T>(), dy.As<T>(), dx.As<T>()});
  });
}

}  // namespace senone
