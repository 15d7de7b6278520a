// matrix-driver DEVICE float32|float64 dense|packed: cudamatrix's operations for the oracle tests. Standard input holds
// their operands in Kaldi's form, and standard output gets a Kaldi text table of results.

#include <iostream>
#include <string_view>

#include "cudamatrix/cudamatrix.h"

namespace senone {
namespace {

/// Takes two matrices of one shape, whose rows are three runs long.
template <class T>
void AnswerDense(Device& device) {
  CuMatrix<T> a(device, 0, 0);
  CuMatrix<T> b(device, 0, 0);
  Read(std::cin, a);
  Read(std::cin, b);
  const int64_t rows = a.rows();
  const int64_t cols = a.cols();
  // Each result starts as ones, for the operations that add to it.
  const auto show = [&](const char* name, int64_t height, int64_t width,
                        const std::function<void(MatrixView<T>)>& operation) {
    const CuMatrix<T> y(device, height, width);
    SetConst(1, y);
    operation(y);
    std::cout << name << ' ' << y;
  };
  const RowIndices order(device, std::vector<int32_t>{2, 0});
  show("add_scaled", rows, cols, [&](TensorView y) { AddScaled(0.5, a, 2, y); });
  show("exp", rows, cols, [&](TensorView y) { Exp(a, y); });
  show("log", rows, cols, [&](TensorView y) { Log(a, y); });
  show("log_one_minus", rows, cols, [&](TensorView y) { LogOneMinus(a, y); });
  show("mul_rows", rows, cols, [&](TensorView y) { MulRowsVec(a.Col(1), y); });
  show("mul_cols", rows, cols, [&](TensorView y) { MulColsVec(a.Row(1), y); });
  show("transpose", cols, rows, [&](TensorView y) { Transpose(a, y); });
  show("gather", 2, cols, [&](TensorView y) { GatherRows(a, order, y); });
  show("scatter", 3, cols, [&](TensorView y) { ScatterRows(a.RowRange(0, 2), order, y); });
  show("col_sum", 1, cols, [&](TensorView y) { AddColSum(0.5, a, 2, y); });
  show("row_sum", 1, rows, [&](TensorView y) { AddRowSum(0.5, a, 2, y); });
  show("mat_mat", cols, cols, [&](TensorView y) { AddMatMat(0.5, a, kTrans, b, kNoTrans, 2, y); });
  show("mat_vec", 1, rows, [&](TensorView y) { AddMatVec(0.5, a, kNoTrans, b.Row(0), 2, y); });
  show("vec_mat", 1, cols, [&](TensorView y) { AddMatVec(0.5, a, kTrans, b.Col(0), 2, y); });
  show("vec_vec", rows, cols, [&](TensorView y) { AddVecVec(0.5, a.Col(0), b.Row(0), 2, y); });
  show("row_outer", rows, 2 * cols, [&](TensorView y) { RowOuterProduct(a.ColRange(0, 2), b, y); });
  show("middle_sum", rows, cols / 3, [&](TensorView y) { SumMiddleAxis(a, 3, y); });

  const auto corner = [](const MatrixView<T>& m) { return m.RowRange(0, 3).ColRange(0, 3); };
  std::cout.precision(17);
  std::cout << "sum [ " << Sum(a) << " ]\ndot [ " << Dot(a, b) << " ]\nnorm [ " << Norm(a) << " ]\n";
  std::cout << "trace [ " << TraceMatMat(corner(a), corner(b)) << " ]\nlog_diag [ " << SumLogDiag(corner(a)) << " ]\n";
  std::cout << "strided [ " << StridedSum(a.Row(1), 1, 2) << " ]\nlargest [ " << IndexOfLargestMagnitude(a.Col(2))
            << " ]\n";
}

/// Takes a matrix of rows, a vector and a positive definite matrix.
template <class T>
void AnswerPacked(Device& device) {
  CuMatrix<T> rows(device, 0, 0);
  CuVector<T> x(device, 0);
  CuSpMatrix<T> s(device);
  Read(std::cin, rows);
  Read(std::cin, x);
  Read(std::cin, s);
  const int64_t n = s.rows();
  const CuVector<T> y(device, n);
  const CuMatrix<T> full(device, n, n);
  CuSpMatrix<T> result(device, n);
  CuTpMatrix<T> factor(device, n);

  CopyFromPacked(s, result);
  AddVec2(0.5, x, 2, result);
  std::cout << "add_vec2 " << result;
  AddMat2(0.5, rows, kTrans, 0, result);
  std::cout << "add_mat2 " << result;
  AddSpVec(0.5, s, x, 0, y);
  std::cout << "add_sp_vec " << y;
  std::cout.precision(17);
  std::cout << "trace [ " << Trace(s) << " ]\ntrace_sp_sp [ " << TraceSpSp(s, result) << " ]\n";
  std::cout << "log_det [ " << LogDet(s) << " ]\n";

  Cholesky(s, factor);
  std::cout << "cholesky " << factor;
  Invert(factor);
  std::cout << "inverse_factor " << factor;
  Eig(s, y, full);
  std::cout << "eigenvalues " << y << "eigenvectors " << full;
  Invert(s);
  std::cout << "inverse " << s;

  CovarianceAccumulator first(device, n);
  CovarianceAccumulator second(device, n);
  first.Add(rows.RowRange(0, 1));
  second.Add(rows.RowRange(1, 2));
  second.Add(rows.RowRange(3, rows.rows() - 3));
  first.Merge(second);
  first.GetCovariance(result);
  std::cout << "mean " << first.mean() << "covariance " << result;
}

}  // namespace
}  // namespace senone

int main(int argc, char** argv) {
  try {
    if (argc != 4) throw std::invalid_argument("usage: matrix-driver DEVICE float32|float64 dense|packed");
    senone::Device& device = senone::ChooseDevice(argv[1]).device;
    const bool single = std::string_view(argv[2]) == "float32";
    senone::WithReal(single ? senone::ElementType::kFloat : senone::ElementType::kDouble, [&]<class T>() {
      std::string_view(argv[3]) == "dense" ? senone::AnswerDense<T>(device) : senone::AnswerPacked<T>(device);
    });
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
