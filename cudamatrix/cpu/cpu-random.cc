#include "cudamatrix/cpu/cpu-random.h"

#include "cudamatrix/cpu/random-bits.h"
#include "cudamatrix/launch/map-cpu.h"

namespace senone {
namespace {

struct RandomBits : ComputedOperand {
  uint64_t key;
  RandomBits Open(Place place) const { return {{}, SplitMix(key, place.row)}; }
  uint64_t Get(int64_t col) const { return SplitMix(key, col); }
};

template <class Real>
void Fill(const RandomDraw& draw, MatrixView<Real> x) {
  const auto run = [&](const auto& op) {
    detail::SweepOnCpu<float, 0>("CuRand", Over(x), op, detail::NoFinish{}, Out(x),
                                 RandomBits{{}, SplitMix(SplitMix(0, draw.seed), draw.number)});
  };
  const auto probability = static_cast<Real>(draw.probability);
  switch (draw.distribution) {
    case RandomDraw::Distribution::kUniform:
      return run([](Real& y, uint64_t bits) { y = Uniform<Real>(bits); });
    case RandomDraw::Distribution::kBernoulli:
      return run([=](Real& y, uint64_t bits) { y = Uniform<Real>(bits) <= probability ? 1 : 0; });
    case RandomDraw::Distribution::kGaussian:
      return run([](Real& y, uint64_t bits) { y = Gaussian<Real>(bits); });
  }
}

}  // namespace

void DrawOnCpu(const RandomDraw& draw, TensorView x) {
  WithReal(x.type(), [&]<class Real>() { Fill(draw, x.As<Real>()); });
}

}  // namespace senone
