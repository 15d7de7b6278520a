#include <string>

#include "cudamatrix/launch/reduce.h"
#include "cudamatrix/launch/team.h"
#include "cudamatrix/ops/arguments.h"
#include "cudamatrix/ops/reductions.h"

namespace senone {
namespace {

struct Value {
  SENONE_HOST_DEVICE float operator()(int /*index*/, float x) const { return x; }
};

struct Magnitude {
  template <class Real>
  SENONE_HOST_DEVICE Real operator()(int /*index*/, Real x) const {
    return Min(Real{kInfinity}, std::fabs(x));
  }
};

/// The first of up to 2^24 values that has the largest key, or 0 if none has.
template <class Team, class Key, class T>
SENONE_HOST_DEVICE int FirstOfLargest(const Team& team, const Key key, const T* values, int count) {
  const auto largest = team.Max(count, key, values);
  const float first = -team.Max(
      count, [=](int i, ValueOf<T> x) { return key(i, x) == largest ? -static_cast<float>(i) : -kInfinity; }, values);
  // With no match it is infinite, or the largest float, from which clang starts such a search.
  return first < static_cast<float>(count) ? static_cast<int>(first) : 0;
}

template <class T>
struct RowMaxIdProgram {
  MatrixRows<const T> x;
  int32_t* ids;

  template <class Team>
  SENONE_HOST_DEVICE void operator()(const Team& team, int64_t row) const {
    const int first = FirstOfLargest(team, Value{}, x[row], x.cols);
    if (team.IsLeader()) ids[row] = first;
  }
};

/// A vector in chunks, with the largest magnitude of each.
template <class T>
struct Chunks {
  static constexpr int64_t kSize = 16384;
  const T* values;
  int64_t size;
  T* largest;

  SENONE_HOST_DEVICE int Count() const { return static_cast<int>(CeilDiv(size, kSize)); }
  SENONE_HOST_DEVICE int SizeOf(int64_t chunk) const {
    return static_cast<int>(Min(size - chunk * kSize, int64_t{kSize}));
  }
};

template <class T>
struct ChunkMaximaProgram {
  Chunks<T> chunks;

  template <class Team>
  SENONE_HOST_DEVICE void operator()(const Team& team, int64_t chunk) const {
    const T largest = team.Max(chunks.SizeOf(chunk), Magnitude{}, chunks.values + chunk * Chunks<T>::kSize);
    if (team.IsLeader()) chunks.largest[chunk] = largest;
  }
};

template <class T>
struct BestChunkProgram {
  Chunks<T> chunks;
  int64_t* index;

  template <class Team>
  SENONE_HOST_DEVICE void operator()(const Team& team, int64_t /*item*/) const {
    const int chunk = chunks.Count() == 1 ? 0 : FirstOfLargest(team, Magnitude{}, chunks.largest, chunks.Count());
    const int64_t start = chunk * Chunks<T>::kSize;
    const int offset = FirstOfLargest(team, Magnitude{}, chunks.values + start, chunks.SizeOf(chunk));
    if (team.IsLeader()) *index = start + offset;
  }
};

}  // namespace

int64_t IndexOfLargestMagnitude(ConstTensorView x) {
  constexpr const char* kName = "IndexOfLargestMagnitude";
  if (detail::VectorSize(kName, "x", x) == 0) return -1;
  return WithReal(detail::CommonReal(kName, {x}), [&]<class T>() {
    Device& device = *x.device();
    const detail::DenseVector values(x.As<T>());
    Chunks<T> chunks{values.data(), values.size(), nullptr};
    const int64_t first_size = chunks.SizeOf(0);
    if (chunks.Count() > 1) {
      chunks.largest = static_cast<T*>(device.Workspace(chunks.Count() * sizeof(T)));
      RunTeams(device, {kName, static_cast<double>(x.Bytes())}, {chunks.Count(), 256, first_size},
               ChunkMaximaProgram<T>{chunks});
    }
    const HostResult<int64_t> index(device);
    RunTeams(device, {kName, static_cast<double>(first_size * sizeof(T))}, {1, first_size / 8, first_size},
             BestChunkProgram<T>{chunks, index.view().data()});
    return index.Await();
  });
}

void FindRowMaxId(ConstTensorView x, VectorView<int32_t> ids) {
  if (ids.size() != x.rows() || x.cols() == 0 || x.cols() > (1 << 24)) {
    throw Error("FindRowMaxId: x is " + ShapeText(x.rows(), x.cols()) + " and ids has " + std::to_string(ids.size()));
  }
  CheckSameDevice("FindRowMaxId", x.device(), ids.device());
  WithStorage(x.type(), [&]<class T>() {
    ForEachRow("FindRowMaxId", x, {.passes = 1, .flops = 2}, RowMaxIdProgram<T>{x.As<T>(), ids.data()});
  });
}

}  // namespace senone
