#include "cudamatrix/ops/rearrange.h"

#include <algorithm>
#include <string>
#include <vector>

#include "cudamatrix/launch/map.h"
#include "cudamatrix/ops/arguments.h"

namespace senone {
namespace {

/// `listed` has a row for each index, and `indexed` is what they point into.
ElementType CheckIndexed(const char* name, const RowIndices& indices, ConstTensorView listed, ConstTensorView indexed) {
  if (indices.view().size() != listed.rows() || listed.cols() != indexed.cols()) {
    ThrowMisfit(name, "the choice of rows", indices.view().size(), indexed.cols(), "the other matrix", listed.rows(),
                listed.cols());
  }
  if (indices.largest() >= indexed.rows()) {
    throw Error(std::string(name) + ": there is no row " + std::to_string(indices.largest()) + " in " +
                ShapeText(indexed.rows(), indexed.cols()));
  }
  if (listed.Bytes() > 0) CheckSameDevice(name, indices.view().device(), listed.device());
  detail::CheckApart(name, listed, indexed);
  return detail::CommonReal(name, {listed, indexed});
}

/// On a CPU, also asks for a later row. Otherwise short rows would wait for the memory one after another.
template <class T>
struct PrefetchedRow : IndexedRow {
  const T* data;
  int64_t count;

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): rules are found by their type.
  SENONE_HOST_DEVICE int64_t Offset(Place place, int64_t stride) const {
#ifndef __CUDA_ARCH__
    constexpr int64_t kAhead = 16;
    const T* later = data + IndexedRow::Offset({Min(place.row + kAhead, count - 1), 0}, stride);
    __builtin_prefetch(later);
    __builtin_prefetch(later + Min<int64_t>(stride - 1, 128 / sizeof(T) - 1));
#endif
    return IndexedRow::Offset(place, stride);
  }
};

template <class T>
void Gather(MatrixView<const T> x, const int32_t* rows, MatrixView<T> y) {
  const auto run = [&](const auto& rule) {
    Map("GatherRows", Over(y).Masked(rows), AssignOp{}, Out(y), By(rule, In(x)));
  };
  const bool is_gpu = y.device() != nullptr && y.device()->properties().is_gpu;
  is_gpu ? run(IndexedRow{rows}) : run(PrefetchedRow<T>{{rows}, x.data(), y.rows()});
}

}  // namespace

void detail::CopyWords(MatrixView<const float> from, MatrixView<float> to) {
  Map("Copy", Over(to), AssignOp{}, Out(to), In(from));
}

RowIndices::RowIndices(Device& device, std::span<const int32_t> rows) : rows_(device, rows) {
  if (rows.empty()) return;
  std::vector<int32_t> sorted(rows.begin(), rows.end());
  std::ranges::sort(sorted);
  if (sorted.front() < kNone) throw Error("RowIndices: " + std::to_string(sorted.front()) + " is neither a row nor -1");
  largest_ = sorted.back();
  distinct_ = sorted.front() != kNone && std::ranges::adjacent_find(sorted) == sorted.end();
}

void Transpose(ConstTensorView x, TensorView y) {
  if (detail::IsEmptyVector(x.rows(), x.cols()) && detail::IsEmptyVector(y.rows(), y.cols())) return;
  detail::CheckApart("Transpose", x, y);
  WithReal(detail::CommonReal("Transpose", {x, y}),
           [&]<class T>() { Map("Transpose", Over(y, "y"), AssignOp{}, Out(y.As<T>()), Transposed(x.As<T>(), "x'")); });
}

void GatherRows(ConstTensorView x, const RowIndices& indices, TensorView y) {
  WithReal(CheckIndexed("GatherRows", indices, y, x), [&]<class T>() {
    if (x.rows() == 0) return SetZero(y.As<T>());
    Gather(x.As<T>(), indices.view().data(), y.As<T>());
  });
}

void GatherUncheckedRows(MatrixView<const float> x, VectorView<const int32_t> rows, MatrixView<float> y) {
  Gather(x, rows.data(), y);
}

void ScatterRows(ConstTensorView x, const RowIndices& indices, TensorView y) {
  if (!indices.distinct())
    throw Error("ScatterRows: among its " + std::to_string(indices.view().size()) + " indices is a repeat or a -1");
  WithReal(CheckIndexed("ScatterRows", indices, x, y), [&]<class T>() {
    Map("ScatterRows", Over(x), AssignOp{}, By(IndexedRow{indices.view().data()}, Out(y.As<T>())), In(x.As<T>()));
  });
}

}  // namespace senone
