#include "src/speakers/backend/projector.h"

#include <utility>

#include "cudamatrix/ops/elementwise.h"
#include "cudamatrix/ops/products.h"

namespace senone {

AffineMap::AffineMap(Device& device, int64_t input_dim, const std::vector<double>& mean,
                     const HostMatrix<double>& transform) {
  CuVector<double> center(device, mean);
  if (transform.values.empty()) {
    offset_ = CuVector<double>(device, center.size());
    if (!mean.empty()) AddScaled(-1, center, 0, offset_);
    return;
  }
  const MatrixView<const double> whole(Device::Cpu(), transform.values.data(), transform.rows, transform.cols);
  linear_ = CuMatrix<double>(device, transform.rows, input_dim, Contents::kUndefined);
  offset_ = CuVector<double>(device, transform.rows);
  Copy(whole.ColRange(0, input_dim), linear_);
  if (transform.cols > input_dim) CopyFromHost(CopyToHost(whole.Col(input_dim)), offset_);
  if (!mean.empty()) AddMatVec(-1, linear_, kNoTrans, center, 1, offset_);
}

CuMatrix<double> AffineMap::operator()(CuMatrix<double> x) const {
  if (linear_.rows() > 0) {
    CuMatrix<double> y(*x.device(), x.rows(), linear_.rows(), Contents::kUndefined);
    AddMatMat(1, x, kNoTrans, linear_, kTrans, 0, y);
    x = std::move(y);
  }
  if (offset_.size() > 0) AddToRows(1, offset_, x);
  return x;
}

Projector::Projector(Device& device, int64_t input_dim, const Projection& projection)
    : device_(device),
      affine_(device, input_dim, projection.mean, projection.transform),
      normalizes_(!projection.IsEmpty()) {}

CuMatrix<double> Projector::operator()(const Embeddings& embeddings, std::span<const int32_t> rows) const {
  CuMatrix<double> x = affine_(LoadRows(device_, embeddings, rows));
  if (normalizes_) NormalizeRows(x, static_cast<double>(x.cols()), x);
  return x;
}

}  // namespace senone
