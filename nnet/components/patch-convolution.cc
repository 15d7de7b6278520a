#include "nnet/components/patch-convolution.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/error.h"
#include "cudamatrix/launch/map.h"
#include "cudamatrix/ops/products.h"

// Patches are copied into the workspace, one to a row, so that all of them make one product.

namespace senone {
namespace {

enum ParameterIndex : uint8_t { kWeight, kBias, kTable };

ColumnMap MapOfPatches(const PatchLayout& layout) {
  const int64_t stride = AlignedStride(layout.PatchDim());
  if (layout.Patches() * stride > ColumnMap::kMaxColumns) {
    throw Error("a frame's patches have " + std::to_string(layout.Patches() * stride) + " values; the limit is " +
                std::to_string(ColumnMap::kMaxColumns));
  }
  std::vector<int32_t> sources(layout.Patches() * stride, ColumnMap::kUnused);
  for (int64_t patch = 0; patch < layout.Patches(); ++patch) {
    for (int64_t i = 0; i < layout.PatchDim(); ++i) {
      sources[patch * stride + i] =
          static_cast<int32_t>(patch * layout.step + i / layout.size * layout.band_dim + i % layout.size);
    }
  }
  return {layout.bands * layout.band_dim, sources};
}

/// Row p of segment f is the row of patch p of frame f.
struct PatchOfFrame {
  static constexpr bool kVariesByRow = true;
  int64_t patches;
  SENONE_HOST_DEVICE int64_t Offset(Place place, int64_t stride) const {
    return (place.segment * patches + place.row) * stride;
  }
  static bool Fits(int64_t rows, int64_t cols, const Domain& domain) {
    return rows == domain.rows * domain.num_segments && cols == domain.cols;
  }
};

struct AddBiasOp {
  static constexpr int kFlops = 1;
  SENONE_HOST_DEVICE void operator()(float& y, float x, float bias) const { y = x + bias; }
};

/// For each frame and filter, the sum over the patches.
template <class T>
struct SumOfPatches : GatheredOperand {
  const T* data;
  int64_t stride;
  int64_t patches;
  int64_t filters;

  SENONE_HOST_DEVICE SumOfPatches Open(Place place) const {
    return {{}, data + place.row * stride, stride, patches, filters};
  }
  SENONE_HOST_DEVICE float Get(int64_t filter) const {
    float sum = 0;
    for (int64_t patch = 0; patch < patches; ++patch) sum += static_cast<float>(data[patch * filters + filter]);
    return sum;
  }
  double Bytes(const Domain& domain) const { return static_cast<double>(domain.Cells() * patches) * sizeof(T); }
};

}  // namespace

/// Some frames of a batch, and their room in the workspace.
struct PatchConvolution::Chunk {
  int64_t first;
  int64_t frames;
  /// A row for each frame; `patches` is the same memory with a row for each patch.
  TensorView gathered;
  TensorView patches;
  /// A row for each patch, and a column for each filter.
  TensorView responses;
  Domain response_cells;

  template <class View>
  View Of(const View& batch) const {
    return batch.RowRange(first, frames);
  }
};

PatchConvolution::PatchConvolution(const PatchLayout& layout, int64_t filters)
    : layout_(layout), filters_(filters), map_(MapOfPatches(layout)) {}

std::vector<ParameterSpec> PatchConvolution::ParameterSpecs() const {
  const float spread = 1 / std::sqrt(static_cast<float>(layout_.PatchDim()));
  return {{.name = "weight", .rows = filters_, .cols = layout_.PatchDim(), .spread = spread},
          {.name = "bias", .cols = filters_},
          map_.TableSpec()};
}

std::vector<PatchConvolution::Chunk> PatchConvolution::Chunks(ConstTensorView x) const {
  Device& device = *x.device();
  const int64_t patches = layout_.Patches();
  const int64_t patch_stride = AlignedStride(layout_.PatchDim());
  const int64_t response_stride = AlignedStride(filters_);
  const int64_t frame_bytes = patches * (patch_stride + response_stride) * SizeOf(x.type());
  // A processor's chunk should stay in its cache. A GPU's is limited only to bound the workspace.
  const int64_t chunk_bytes = int64_t{device.properties().is_gpu ? 128 : 2} << 20U;
  const int64_t most = std::clamp<int64_t>(chunk_bytes / frame_bytes, 1, x.rows());
  auto* memory = static_cast<char*>(device.Workspace(most * frame_bytes));
  char* responses = memory + most * map_.output_dim() * SizeOf(x.type());

  std::vector<Chunk> chunks;
  for (int64_t first = 0; first < x.rows(); first += most) {
    const int64_t frames = std::min(most, x.rows() - first);
    chunks.push_back({first, frames, TensorView(device, x.type(), memory, frames, map_.output_dim(), map_.output_dim()),
                      TensorView(device, x.type(), memory, frames * patches, layout_.PatchDim(), patch_stride),
                      TensorView(device, x.type(), responses, frames * patches, filters_, response_stride),
                      Domain{&device, patches, filters_}.Repeated(frames)});
  }
  return chunks;
}

void PatchConvolution::Forward(const Pass& pass) const {
  for (const Chunk& chunk : Chunks(pass.inputs[0])) {
    ColumnMap::Gather(pass.parameters[kTable], chunk.Of(pass.inputs[0]), chunk.gathered);
    AddMatMat(1, chunk.patches, kNoTrans, pass.parameters[kWeight].rounded, kTrans, 0, chunk.responses,
              "AddMatMat.forward");
    Map("PatchBias", chunk.response_cells, AddBiasOp{}, By(SliceOfRow{filters_}, Out(chunk.Of(pass.output))),
        By(PatchOfFrame{layout_.Patches()}, In(chunk.responses)), PerColumn(pass.parameters[kBias].value));
  }
}

void PatchConvolution::Backward(const Pass& pass) const {
  const ConstTensorView dy = pass.output_gradient;
  const Parameter& weight = pass.parameters[kWeight];
  // This comes first, because a sum uses the workspace too.
  WithStorage(dy.type(), [&]<class T>() {
    SumColumns("PatchBias.backward", Domain{dy.device(), dy.rows(), filters_}, AccumulateOp{},
               Into(pass.parameters[kBias].gradient),
               SumOfPatches<T>{{}, dy.As<T>().data(), dy.stride(), layout_.Patches(), filters_});
  });
  for (const Chunk& chunk : Chunks(pass.inputs[0])) {
    ColumnMap::Gather(pass.parameters[kTable], chunk.Of(pass.inputs[0]), chunk.gathered);
    Map("SplitPatches", chunk.response_cells, AssignOp{}, By(PatchOfFrame{layout_.Patches()}, Out(chunk.responses)),
        By(SliceOfRow{filters_}, In(chunk.Of(dy))));
    AddMatMat(1, chunk.responses, kTrans, chunk.patches, kNoTrans, chunk.first == 0 ? 0 : 1, weight.gradient,
              "AddMatMat.weight-gradient");
    if (pass.input_gradients[0].data() == nullptr) continue;
    AddMatMat(1, chunk.responses, kNoTrans, weight.rounded, kNoTrans, 0, chunk.patches, "AddMatMat.input-gradient");
    ColumnMap::SumBack(pass.parameters[kTable], chunk.gathered, chunk.Of(pass.input_gradients[0]));
  }
}

}  // namespace senone
