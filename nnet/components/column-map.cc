#include "nnet/components/column-map.h"

#include <algorithm>
#include <string>

#include "cudamatrix/error.h"
#include "cudamatrix/launch/map.h"

namespace senone {
namespace {

template <class T>
struct SourceColumns : GatheredOperand {
  const T* data;
  int64_t stride;
  const float* sources;

  SENONE_HOST_DEVICE SourceColumns Open(Place place) const { return {{}, data + place.row * stride, stride, sources}; }
  SENONE_HOST_DEVICE float Get(int64_t col) const { return static_cast<float>(data[static_cast<int>(sources[col])]); }
  static double Bytes(const Domain& domain) { return static_cast<double>(domain.Cells()) * sizeof(T); }
};

template <class T>
struct SumOfReaders : GatheredOperand {
  const T* data;
  int64_t stride;
  const float* starts;
  const float* readers;

  SENONE_HOST_DEVICE SumOfReaders Open(Place place) const {
    return {{}, data + place.row * stride, stride, starts, readers};
  }
  SENONE_HOST_DEVICE float Get(int64_t col) const {
    float sum = 0;
    const int end = static_cast<int>(starts[col + 1]);
    for (int i = static_cast<int>(starts[col]); i < end; ++i)
      sum += static_cast<float>(data[static_cast<int>(readers[i])]);
    return sum;
  }
  static double Bytes(const Domain& domain) { return static_cast<double>(domain.Cells()) * sizeof(T); }
};

}  // namespace

ColumnMap::ColumnMap(int64_t input_dim, std::span<const int32_t> sources)
    : input_dim_(input_dim), output_dim_(std::ssize(sources)) {
  if (std::max(input_dim_, output_dim_) > kMaxColumns) {
    throw Error("it picks " + std::to_string(output_dim_) + " columns from " + std::to_string(input_dim_) +
                "; the limit for each is " + std::to_string(kMaxColumns));
  }
  std::vector<std::vector<float>> readers(input_dim);
  for (const int32_t source : sources) {
    if (source != kUnused) readers.at(source).push_back(static_cast<float>(table_.size()));
    table_.push_back(static_cast<float>(std::max(source, 0)));
  }
  table_.push_back(0);
  for (const std::vector<float>& list : readers) table_.push_back(table_.back() + static_cast<float>(list.size()));
  for (const std::vector<float>& list : readers) table_.insert(table_.end(), list.begin(), list.end());
}

void ColumnMap::Gather(const Parameter& table, ConstTensorView x, TensorView y) {
  WithStorage(y.type(), [&]<class T>() {
    Map("GatherColumns", Over(y), AssignOp{}, Out(y.As<T>()),
        SourceColumns<T>{{}, x.As<T>().data(), x.stride(), table.value.data()});
  });
}

void ColumnMap::SumBack(const Parameter& table, ConstTensorView dy, TensorView dx) {
  const float* starts = table.value.data() + dy.cols();
  WithStorage(dx.type(), [&]<class T>() {
    Map("GatherColumns.backward", Over(dx), AssignOp{}, Out(dx.As<T>()),
        SumOfReaders<T>{{}, dy.As<T>().data(), dy.stride(), starts, starts + dx.cols() + 1});
  });
}

}  // namespace senone
