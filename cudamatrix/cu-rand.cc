#include "cudamatrix/cu-rand.h"

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "cudamatrix/ops/arguments.h"

namespace senone {

void CuRand::Fill(const char* name, RandomDraw::Distribution distribution, double probability, TensorView x) {
  if (!(probability >= 0 && probability <= 1)) throw Error(fmt::format("{}: {} is no probability", name, probability));
  detail::CommonReal(name, {x});
  if (x.Bytes() == 0) return;
  CheckSameDevice(name, &device_, x.device());
  if (x.stride() == x.cols()) x = {device_, x.type(), x.data(), 1, x.rows() * x.cols(), x.rows() * x.cols()};
  device_.Launch({name, static_cast<double>(x.Bytes())},
                 [&] { device_.Draw({distribution, seed_, draws_++, probability}, x); });
}

}  // namespace senone
