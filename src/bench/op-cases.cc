#include "src/bench/op-cases.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "cudamatrix/cudamatrix.h"

namespace senone {
namespace {

using Use = std::function<void(const OpCase&)>;

template <class T>
CuMatrix<T> Uniform(Device& device, int64_t rows, int64_t cols) {
  CuMatrix<T> x(device, rows, cols, Contents::kUndefined);
  CuRand(device, rows + cols).RandUniform(x);
  return x;
}

template <class T>
void MatrixCases(Device& device, const BenchShape& shape, const Use& use) {
  const int64_t rows = shape.rows;
  const int64_t cols = shape.cols;
  const int64_t middle = cols % 8 == 0 ? 8 : 3;
  const CuMatrix<T> x = Uniform<T>(device, rows, cols);
  const CuMatrix<T> y = Uniform<T>(device, rows, cols);
  const CuMatrix<T> turned = Uniform<T>(device, cols, rows);
  const CuMatrix<T> down = Uniform<T>(device, 1, rows);
  const CuMatrix<T> across = Uniform<T>(device, 1, cols);
  const CuMatrix<T> left = Uniform<T>(device, rows, middle);
  const CuMatrix<T> right = Uniform<T>(device, rows, cols / middle);
  const CuVector<T> ones(device, std::vector<T>(std::max(rows, cols), 1));
  const VectorView<T> flat(device, x.data(), rows * cols);
  std::vector<int32_t> order(rows);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, std::mt19937(1));
  const RowIndices indices(device, order);
  CuRand random(device, 1);

  const auto n = static_cast<double>(rows * cols);
  const auto run = n / static_cast<double>(middle);
  use({"Copy", 2 * n, 0, [&] { Copy(x, y); }});
  use({"AddScaled", 3 * n, 3 * n, [&] { AddScaled(0.5, x, 1, y); }});
  use({"Exp", 2 * n, n, [&] { Exp(x, y); }});
  use({"Log", 2 * n, n, [&] { Log(x, y); }});
  use({"LogOneMinus", 2 * n, n, [&] { LogOneMinus(x, y); }});
  use({"SetZero", n, 0, [&] { SetZero(y); }});
  use({"SetConst", n, 0, [&] { SetConst(0.5, y); }});
  use({"RandGaussian", n, 0, [&] { random.RandGaussian(y); }});
  use({"RandBernoulli", n, 0, [&] { random.RandBernoulli(0.3, y); }});
  use({"RandUniform", n, 0, [&] { random.RandUniform(y); }});
  use({"SwapContents", 4 * n, 0, [&] { SwapContents(x, y); }});
  use({"MulRowsVec", 2 * n, n, [&] { MulRowsVec(ones.Range(0, rows), y); }});
  use({"MulColsVec", 2 * n, n, [&] { MulColsVec(ones.Range(0, cols), y); }});
  use({"Transpose", 2 * n, 0, [&] { Transpose(x, turned); }});
  use({"GatherRows", 2 * n, 0, [&] { GatherRows(x, indices, y); }});
  use({"ScatterRows", 2 * n, 0, [&] { ScatterRows(x, indices, y); }});
  use({"AddVecVec", 2 * n, 3 * n, [&] { AddVecVec(0.5, down, across, 1, y); }});
  use({"RowOuterProduct", n + run + static_cast<double>(rows * middle), n, [&] { RowOuterProduct(left, right, y); }});
  use({"SumMiddleAxis", n + run, n, [&] { SumMiddleAxis(x, middle, right); }});
  use({"AddColSum", n + 2 * static_cast<double>(cols), n, [&] { AddColSum(0.5, x, 1, across); }});
  use({"AddRowSum", n + 2 * static_cast<double>(rows), n, [&] { AddRowSum(0.5, x, 1, down); }});
  use({"AddMatVec", n + static_cast<double>(cols + 2 * rows), 2 * n,
       [&] { AddMatVec(0.5, x, kNoTrans, across, 1, down); }});
  use({"AddMatVec.kTrans", n + static_cast<double>(rows + 2 * cols), 2 * n,
       [&] { AddMatVec(0.5, x, kTrans, down, 1, across); }});
  use({"Sum", n, n, [&] { Sum(x); }});
  use({"Dot", 2 * n, 2 * n, [&] { Dot(x, y); }});
  use({"Norm", n, 2 * n, [&] { Norm(x); }});
  use({"TraceMatMat", 2 * n, 2 * n, [&] { TraceMatMat(x, turned); }});
  use({"StridedSum", n, n / 3, [&] { StridedSum(flat, 1, 3); }});  // It touches every sector of the memory.
  use({"IndexOfLargestMagnitude", n, n, [&] { IndexOfLargestMagnitude(flat); }});
}

template <class T>
void ProductCases(Device& device, const BenchShape& shape, const Use& use) {
  const CuMatrix<T> x = Uniform<T>(device, shape.rows, shape.cols);
  const CuMatrix<T> y = Uniform<T>(device, shape.rows, shape.cols);
  const CuMatrix<T> square = Uniform<T>(device, shape.cols, shape.cols);
  CuSpMatrix<T> s(device, shape.cols);
  CovarianceAccumulator covariance(device, shape.cols);

  const auto n = static_cast<double>(shape.rows * shape.cols);
  const auto side = static_cast<double>(shape.cols);
  use({"AddMatMat", 3 * n + side * side, 2 * n * side, [&] { AddMatMat(0.5, x, kNoTrans, square, kNoTrans, 1, y); }});
  use({"AddMat2", n + side * side, n * side, [&] { AddMat2(0.5, x, kTrans, 1, s); }});
  use({"Covariance.Add", n + side * side, n * side, [&] { covariance.Add(x); }});
}

template <class T>
void PackedCases(Device& device, const BenchShape& shape, const Use& use) {
  const CuMatrix<T> full = Uniform<T>(device, shape.rows, shape.rows);
  const CuMatrix<T> x = Uniform<T>(device, 1, shape.rows);
  const CuMatrix<T> y = Uniform<T>(device, 1, shape.rows);
  CuSpMatrix<T> a(device, shape.rows);
  CuSpMatrix<T> b(device, shape.rows);
  CopyFromMat(full, kTakeLower, a);
  CuRand random(device, 1);

  const auto n = static_cast<double>(a.size());
  const auto side = static_cast<double>(shape.rows);
  use({"SumLogDiag", side, side, [&] { SumLogDiag(full); }});
  use({"Packed.SetUnit", n, 0, [&] { SetUnit(b); }});
  use({"Packed.SetRandn", n, 0, [&] { SetRandn(random, b); }});
  use({"CopyFromPacked", 2 * n, 0, [&] { CopyFromPacked(a, b); }});
  use({"CopyFromMat", 2 * n, 0, [&] { CopyFromMat(full, kTakeLower, b); }});
  use({"CopyToMat", 3 * n, 0, [&] { CopyToMat(a, full); }});
  use({"Packed.Scale", 2 * n, n, [&] { Scale(-1, b); }});
  use({"AddPacked", 3 * n, 3 * n, [&] { AddPacked(0.5, a, 1, b); }});
  use({"SetDiag", side, 0, [&] { SetDiag(2, b); }});
  use({"ScaleDiag", 2 * side, side, [&] { ScaleDiag(-1, b); }});
  use({"AddToDiag", 2 * side, side, [&] { AddToDiag(0.5, b); }});
  use({"Trace", side, side, [&] { Trace(a); }});
  use({"AddVec2", 2 * n, 3 * n, [&] { AddVec2(0.5, x, 1, b); }});
  use({"AddSpVec", n, 4 * n, [&] { AddSpVec(0.5, a, x, 1, y); }});
  use({"TraceSpSp", 2 * n, 2 * n, [&] { TraceSpSp(a, b); }});
}

template <class T>
void FactorisationCases(Device& device, const BenchShape& shape, const Use& use) {
  const CuMatrix<T> full = Uniform<T>(device, shape.rows, shape.rows);
  const CuVector<T> values(device, shape.rows);
  CuSpMatrix<T> s(device, shape.rows);
  CuTpMatrix<T> factor(device, shape.rows);
  const auto side = static_cast<double>(shape.rows);
  AddMat2(1 / side, full, kTrans, 0, s);
  AddToDiag(1, s);

  const double cube = side * side * side;
  use({"Cholesky", side * side, cube / 3, [&] { Cholesky(s, factor); }});
  use({"LogDet", side * side, cube / 3, [&] { LogDet(s); }});
  use({"Eig", 2 * side * side, 14 * cube / 3, [&] { Eig(s, values, full); }});
  use({"Invert", side * side, cube, [&] { Invert(s); }});
}

}  // namespace

std::vector<OpFamily> OpFamilies(ElementType type) {
  return WithReal(type, []<class T>() {
    return std::vector<OpFamily>{
        {{{"small", 32, 64},
          {"medium", 200, 256},
          {"tall", 1 << 20, 40},
          {"wide", 20, 1 << 21},
          {"odd", 4099, 8193},
          {"large", 8192, 8192}},
         MatrixCases<T>},
        {{{"small", 32, 64}, {"tall", 65536, 80}, {"wide", 80, 2048}, {"odd", 1001, 1003}, {"large", 4096, 2048}},
         ProductCases<T>},
        {{{"small", 40, 40}, {"medium", 200, 200}, {"odd", 4099, 4099}, {"large", 12288, 12288}}, PackedCases<T>},
        {{{"small", 40, 40}, {"odd", 251, 251}, {"large", 1024, 1024}}, FactorisationCases<T>}};
  });
}

}  // namespace senone
