// Computes on three columns of a program's own table, where they lie.

#include <cstdio>
#include <exception>
#include <vector>

#include "cudamatrix/cudamatrix.h"
#include "cudamatrix/launch/map.h"

namespace {

/// An operation of our own: the formula for one cell.
struct ClipOp {
  static constexpr int kFlops = 1;
  double limit;
  SENONE_HOST_DEVICE void operator()(double& x) const { x = x > limit ? limit : x; }
};

void Print(const char* name, senone::MatrixView<const double> values) {
  std::printf("%s:", name);
  for (const double value : senone::CopyToHost(values)) std::printf(" %g", value);
  std::printf("\n");
}

}  // namespace

int main() try {
  using namespace senone;  // NOLINT(google-build-using-namespace)
  Device& cpu = Device::Cpu();

  // Each row is an id, three measurements and a weight.
  std::vector<double> table = {101, 1, 2, 3, 0.5,  //
                               102, 4, 5, 6, 0.25};
  const MatrixView<double> m = MatrixView(cpu, table.data(), 2, 5).ColRange(1, 3);

  CuVector<double> x(cpu, std::vector{10.0, 20.0});
  CuVector<double> y(cpu, std::vector{1.0, -2.0});
  SwapContents(x, y);
  Print("x", x);
  std::printf("largest magnitude at: %d\n", static_cast<int>(IndexOfLargestMagnitude(x)));
  AddScaled(1, x, 1, y);
  Print("x + y", y);

  CuVector<double> mtx(cpu, 3);
  AddMatVec(1, m, kTrans, x, 0, mtx);
  Print("M'x", mtx);
  CuMatrix<double> square(cpu, 2, 2);
  AddVecVec(1, x, x, 0, square);
  Print("xx'", square);
  AddMatMat(1, m, kNoTrans, m, kTrans, 0, square);
  Print("MM'", square);

  Map("Clip", Over(m), ClipOp{4}, InOut(m));
  Print("table", VectorView(cpu, table.data(), 10));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
