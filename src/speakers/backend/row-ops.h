#pragma once

#include <cstdint>
#include <span>

#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/ops/rearrange.h"
#include "src/speakers/backend/embeddings.h"

// The operations on rows of doubles that the back end needs beyond cudamatrix's. Its only kernels are here.

namespace senone {

using Rows = MatrixView<double>;
using ConstRows = MatrixView<const double>;

/// Embeddings are worked on this many at a time: enough for a fast product, and few enough to stay in the CPU's cache.
inline constexpr int64_t kEmbeddingBatchRows = 2048;

/// As a column.
inline Rows DiagonalOf(Rows square) { return {*square.device(), square.data(), square.rows(), 1, square.stride() + 1}; }

CuMatrix<double> LoadRows(Device& device, const Embeddings& embeddings, std::span<const int32_t> rows);

/// Adds alpha v to each row of x.
void AddToRows(double alpha, VectorView<const double> v, Rows x);
/// y = x x, cell by cell.
void Square(ConstRows x, Rows y);
/// Row r of y is row r of x times row choice[r] of `factors`, cell by cell.
void MultiplyByChosenRows(ConstRows x, ConstRows factors, const RowIndices& choice, Rows y);
/// Scales each row of x so that its dot product with that of `weighted`, which scales along with it and may be x, would
/// be `product`. A row of zeros stays.
void NormalizeRows(ConstRows weighted, double product, Rows x);
/// Adds the rows in each span of x to that span's row of `sums`.
void AddSpanSums(ConstRows x, std::span<const RowSpan> spans, Rows sums);
/// Value i is the dot product, in double, of row a_rows[i] of a and row b_rows[i] of b. B is float, or both are double.
template <class A, class B>
CuVector<double> DotChosenRows(MatrixView<const A> a, std::span<const int32_t> a_rows, MatrixView<const B> b,
                               std::span<const int32_t> b_rows);
/// The mean and standard deviation of the `count` largest values in each row.
void MomentsOfLargest(ConstRows x, int64_t count, VectorView<double> means, VectorView<double> deviations);

}  // namespace senone
