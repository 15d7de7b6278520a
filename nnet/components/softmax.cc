#include "nnet/components/softmax.h"

#include "cudamatrix/launch/team.h"
#include "nnet/components/log-normalizer.h"

namespace senone {
namespace {

template <class T>
struct ForwardProgram {
  const int32_t* utterance_of_row;
  bool logarithmic;
  MatrixRows<const T> x;
  MatrixRows<T> y;

  template <class Team>
  SENONE_HOST_DEVICE void operator()(const Team& team, int64_t row) const {
    if (utterance_of_row[row] < 0) return;
    const auto normalizer = LogNormalizer::Of(team, x[row], x.cols);
    if (logarithmic) {
      team.Map(x.cols, [=](int, float value) { return normalizer.LogSoftmax(value); }, y[row], x[row]);
    } else {
      team.Map(x.cols, [=](int, float value) { return normalizer.Softmax(value); }, y[row], x[row]);
    }
  }
};

template <class T>
struct BackwardProgram {
  const int32_t* utterance_of_row;
  bool logarithmic;
  MatrixRows<const T> y;
  MatrixRows<const T> dy;
  MatrixRows<T> dx;

  template <class Team>
  SENONE_HOST_DEVICE void operator()(const Team& team, int64_t row) const {
    if (utterance_of_row[row] < 0) return;
    if (logarithmic) {
      const float total = team.Sum(y.cols, [](int, float gradient) { return gradient; }, dy[row]);
      team.Map(
          y.cols, [=](int, float gradient, float log_p) { return gradient - Exp(log_p) * total; }, dx[row], dy[row],
          y[row]);
    } else {
      const float expected =
          team.Sum(y.cols, [](int, float gradient, float p) { return gradient * p; }, dy[row], y[row]);
      team.Map(
          y.cols, [=](int, float gradient, float p) { return p * (gradient - expected); }, dx[row], dy[row], y[row]);
    }
  }
};

}  // namespace

void Softmax::Forward(const Pass& pass) const {
  WithStorage(pass.output.type(), [&]<class T>() {
    ForEachRow(
        logarithmic_ ? "LogSoftmax" : "Softmax", pass.output, {.passes = 2, .flops = 6},
        ForwardProgram<T>{pass.frames.utterance_of_row, logarithmic_, pass.inputs[0].As<T>(), pass.output.As<T>()});
  });
}

void Softmax::Backward(const Pass& pass) const {
  WithStorage(pass.output.type(), [&]<class T>() {
    ForEachRow(logarithmic_ ? "LogSoftmax.backward" : "Softmax.backward", pass.output, {.passes = 3, .flops = 4},
               BackwardProgram<T>{pass.frames.utterance_of_row, logarithmic_, pass.output.As<T>(),
                                  pass.output_gradient.As<T>(), pass.input_gradients[0].As<T>()});
  });
}

}  // namespace senone
