// packed-driver DEVICE float32|float64: the packed operations for the oracle tests. Standard input holds a matrix of
// rows, a vector and a positive definite matrix. Standard output gets a Kaldi text table of results.

#include <iostream>
#include <string_view>

#include "cudamatrix/io/kaldi-io.h"
#include "cudamatrix/packed/covariance.h"
#include "cudamatrix/packed/factorizations.h"
#include "cudamatrix/packed/packed-copy.h"
#include "cudamatrix/packed/packed-products.h"

namespace senone {
namespace {

template <class T>
void Answer(Device& device) {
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
    if (argc != 3) throw std::invalid_argument("usage: packed-driver DEVICE float32|float64");
    senone::Device& device = senone::ChooseDevice(argv[1]).device;
    std::string_view(argv[2]) == "float32" ? senone::Answer<float>(device) : senone::Answer<double>(device);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
