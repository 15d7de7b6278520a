#include "cudamatrix/cpu/cpu-random.h"

#include "cudamatrix/launch/map-cpu.h"

namespace senone {
namespace {

/// Output number `counter` of SplitMix64 started at `key`.
inline uint64_t SplitMix(uint64_t key, uint64_t counter) {
  uint64_t x = key + (counter + 1) * 0x9e3779b97f4a7c15U;
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31U);
}

/// In (0, 1], from the low bits.
template <class Real>
Real Uniform(uint64_t random) {
  using Bits = typename detail::FloatFormat<Real>::Bits;
  const Bits mantissa = static_cast<Bits>(random) & ((Bits{1} << detail::FloatFormat<Real>::kMantissaBits) - 1);
  return 2 - std::bit_cast<Real>(std::bit_cast<Bits>(Real{1}) | mantissa);
}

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
      // Box and Muller's transform. Half a turn has the same sines as a whole one.
      return run([](Real& y, uint64_t bits) {
        const Real turn = Uniform<Real>(sizeof(Real) == 4 ? bits >> 32U : SplitMix(bits, 0)) - Real{0.5};
        y = std::sqrt(-2 * PreciseLog(Uniform<Real>(bits))) * detail::SeriesSine(std::numbers::pi_v<Real> * turn);
      });
  }
}

}  // namespace

void DrawOnCpu(const RandomDraw& draw, TensorView x) {
  WithReal(x.type(), [&]<class Real>() { Fill(draw, x.As<Real>()); });
}

}  // namespace senone
