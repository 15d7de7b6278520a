#pragma once

#include <array>

#include "cudamatrix/launch/hopper.cuh"
#include "cudamatrix/launch/team.h"
#include "nnet/component.h"
#include "nnet/components/lstm-cell.h"

// A whole recurrence in one launch, from Hopper on. A cluster of blocks takes one direction of eight utterances. Each
// warp owns eight cells, and keeps its share of the weights in registers from the first step to the last; a thread owns
// one cell of two utterances. At each step the blocks store into each other's shared memory: their outputs in the
// forward pass, and in the backward pass their parts of the outputs' gradients.

namespace senone::detail {

struct ResidentLstmOperands {
  Frames frames;
  int cells;
  MatrixRows<const Bf16> weight;
  /// The gates' sums, or the output's gradient.
  MatrixRows<const Bf16> from;
  /// The output, or the sums' gradient.
  MatrixRows<Bf16> to;
  /// A cell's four gates are neighbours here. Null outside training.
  MatrixRows<Bf16> gates;
  MatrixRows<float> states;
};

struct ResidentLstmShape {
  static constexpr int kWarps = 5;
  static constexpr int kThreads = kWarps * kWarpSize;
  static constexpr int kBlockCells = 8 * kWarps;
  static constexpr int kUtterances = 8;
  static constexpr int kMostBlocks = 16;
  /// Of 16 by 16 weights. A warp's others are in shared memory.
  static constexpr int kFragmentsInRegisters = 40;

  /// Stores across a cluster need two blocks at least.
  static int Blocks(int cells) { return Max(CeilDiv(cells, kBlockCells), 2); }
  /// Enough for either pass.
  static int SharedBytes(int cells) {
    const int fragments = RoundUp(RoundUp(Blocks(cells), 2) * kWarps, 4);
    return Max(fragments - kFragmentsInRegisters, 0) * kThreads * 16;
  }
};

#if __CUDA_ARCH__ >= 900

// A warp has its scheduler nearly to itself, so a step takes as long as its list of instructions.

/// One instruction, with an error well below that of rounding to bf16.
struct QuickFunctions {
  __device__ __forceinline__ static float Tanh(float x) {
    asm("tanh.approx.f32 %0, %0;" : "+f"(x));
    return x;
  }
  __device__ __forceinline__ static float Sigmoid(float x) { return 0.5F + 0.5F * Tanh(0.5F * x); }
};

/// A thread's cell in each row of a matrix, which one instruction finds.
template <class T>
struct OwnColumn {
  __device__ __forceinline__ OwnColumn(const MatrixRows<T>& matrix, int col)
      : first(matrix.data + col), stride(static_cast<int>(matrix.stride)) {}
  __device__ __forceinline__ T* operator[](int row) const { return first + int64_t{row} * stride; }

  T* first;
  int stride;
};

class ResidentLstmThread : ResidentLstmShape {
 public:
  __device__ __forceinline__ explicit ResidentLstmThread(const ResidentLstmOperands& operands)
      : o_(operands), gates_(o_.gates, 4 * OwnCol()), states_(o_.states, OwnCol()) {
    const auto span_of = [&](int own) {
      const int utterance = static_cast<int>(blockIdx.y) * kUtterances + own;
      return utterance < o_.frames.utterances ? o_.frames.spans[utterance] : RowSpan{};
    };
    steps_ = __reduce_max_sync(~0U, span_of(Lane() % kUtterances).size());
#pragma unroll
    for (int u = 0; u < 2; ++u) {
      const RowSpan span = span_of(Lane() % 4 * 2 + u);
      first_row_[u] = Direction() == 0 ? span.begin : span.end - 1;
      length_[u] = Cell() < o_.cells ? span.size() : 0;
    }
  }

  __device__ __forceinline__ void Forward() {
    __shared__ uint4 outputs[2][kMostBlocks * kBlockCells];  // A row for each cell, a column for each utterance.
    for (int cell = static_cast<int>(threadIdx.x); cell < kMostBlocks * kBlockCells; cell += kThreads)
      outputs[0][cell] = outputs[1][cell] = {};
    const int quads = CeilDiv(o_.cells, 32);
    // Fragments 2 k and 2 k + 1 have two gates each, for the 16 earlier outputs from 16 k on.
    LoadWeights(4 * quads, [&](int fragment, int row, int col) {
      return Weight(fragment % 2 * 2 + row / 8, Cell(), fragment / 2 * 16 + col);
    });
    ByteBarrier* const arrived = Connect(Blocks() * kBlockCells * 16);
    const OwnColumn from(o_.from, GateCol());
    const OwnColumn to(o_.to, OwnCol());
    float states[2]{};
    Bf16 next[2][4];
    LoadSums(from, 0, next);
    for (int step = 0; step < steps_; ++step) {
      float sums[2][2][4]{};
#pragma unroll
      for (int i = 0; i < 8; ++i) sums[0][i / 4][i % 4] = static_cast<float>(next[i % 2][i / 2]);
      LoadSums(from, step + 1, next);
      if (step > 0) {
        Await(arrived, step, Blocks() * kBlockCells * 16);
        // Those in registers are all used, being zeros past the last, since a branch would keep them from overlapping.
        const auto multiply = [&](int quad, const auto& fragment) {
          uint32_t earlier[4];
          LoadMatrices<true>(earlier, &outputs[step % 2][32 * quad + Lane()]);
#pragma unroll
          for (int i = 0; i < 4; ++i)
            MultiplyOnTensorCores(sums[i / 2][i % 2], fragment(4 * quad + i), earlier[i / 2 * 2],
                                  earlier[i / 2 * 2 + 1]);
        };
#pragma unroll
        for (int quad = 0; quad < kFragmentsInRegisters / 4; ++quad)
          multiply(quad, [&](int i) -> auto& { return weights_[i]; });
        for (int quad = kFragmentsInRegisters / 4; quad < quads; ++quad)
          multiply(quad, [&](int i) -> auto& { return Overflow(i).words; });
      }
      LstmGates gates[2];
      float output[2];
#pragma unroll
      for (int u = 0; u < 2; ++u) {
        const auto sum = [&](int gate) {
          return sums[0][gate / 2][gate % 2 * 2 + u] + sums[1][gate / 2][gate % 2 * 2 + u];
        };
        gates[u] = {sum(0), sum(1), sum(2), sum(3)};
        output[u] = LstmCell<QuickFunctions>{}.Step(gates[u], states[u]);
      }
      const uint32_t pair = Pack<Bf16, 2>::From(output).pairs[0];
      if (step + 1 < steps_) {
        const auto of = [&](int lane) { return __shfl_sync(~0U, pair, lane, 4); };
        const uint4 row{of(0), of(1), of(2), of(3)};
#pragma unroll
        for (int base = 0; base < kMostBlocks; base += 4) {
          const int block = base + Lane() % 4;
          if (base >= Blocks()) break;
          if (block < Blocks())
            Send(row, &outputs[(step + 1) % 2][Cell()], arrived[(step + 1) % 2], OffsetToBlock(arrived, block));
        }
      }
#pragma unroll
      for (int u = 0; u < 2; ++u) {
        const int row = RowAt(step, u);
        if (step < length_[u]) to[row]->bits = static_cast<uint16_t>(pair >> (16 * u));
        if (step + kStepsAhead < length_[u])
          PrefetchLine(from[RowAt(step + kStepsAhead, u)] + Lane() / 4 % 4 * o_.cells);
        if (step < length_[u] && o_.gates.data != nullptr) {
          StorePack<4>(gates_[row], {gates[u].g, gates[u].i, gates[u].f, gates[u].o});
          *states_[row] = states[u];
        }
      }
    }
    SyncCluster();
  }

  __device__ __forceinline__ void Backward() {
    __shared__ uint4 gradients[2][4 * kBlockCells];  // A row for each gate of each own cell.
    __shared__ uint32_t parts[2][kMostBlocks][kThreads];
    for (int block = 0; block < kMostBlocks; ++block) parts[0][block][threadIdx.x] = parts[1][block][threadIdx.x] = 0;
    // A warp has 16 of the earlier outputs in each run of fragments, and all the block's gates.
    constexpr int kRun = 4 * kBlockCells / 16;
    const int runs = CeilDiv(Blocks(), 2);
    LoadWeights(runs * kRun, [&](int fragment, int row, int col) {
      const int own = fragment % kRun * 16 + col;
      return Weight(own / kBlockCells, FirstCell() + own % kBlockCells, (fragment / kRun * kWarps + Warp()) * 16 + row);
    });
    ByteBarrier* const arrived = Connect(Blocks() * kThreads * 4);
    const OwnColumn from(o_.from, OwnCol());
    const OwnColumn to(o_.to, GateCol());
    float dstates[2]{};
    float states[2];
    Kept next[2];
#pragma unroll
    for (int u = 0; u < 2; ++u) {
      states[u] = LoadKept(from, steps_, u).previous_state;
      next[u] = LoadKept(from, steps_ - 1, u);
    }
    for (int done = 0; done < steps_; ++done) {
      const int step = steps_ - 1 - done;
      const Kept kept[2]{next[0], next[1]};
#pragma unroll
      for (int u = 0; u < 2; ++u) next[u] = LoadKept(from, step - 1, u);
      float dy[2]{static_cast<float>(kept[0].dy), static_cast<float>(kept[1].dy)};
      if (done > 0) {
        Await(arrived, done, Blocks() * kThreads * 4);
#pragma unroll
        for (int block = 0; block < kMostBlocks; ++block) {
          if (block == kMostBlocks / 2 && block >= Blocks()) break;
          const Pack<Bf16, 2> part{{parts[done % 2][block][threadIdx.x]}};
          dy[0] += part.Get(0);
          dy[1] += part.Get(1);
        }
      }
      float dsums[4][2];
#pragma unroll
      for (int u = 0; u < 2; ++u) {
        const Pack<Bf16, 4>& gates = kept[u].gates;
        LstmCell<QuickFunctions>{}
            .StepBack({gates.Get(0), gates.Get(1), gates.Get(2), gates.Get(3)}, kept[u].previous_state, states[u],
                      dy[u], dstates[u])
            .CopyTo(dsums[0][u], dsums[1][u], dsums[2][u], dsums[3][u]);
        states[u] = kept[u].previous_state;
      }
      Pack<Bf16, 2> rounded[4];
#pragma unroll
      for (int gate = 0; gate < 4; ++gate) {
        rounded[gate] = Pack<Bf16, 2>::From(dsums[gate]);
        reinterpret_cast<uint32_t*>(gradients[done % 2] + gate * kBlockCells)[threadIdx.x] = rounded[gate].pairs[0];
      }
      __syncthreads();
      if (step > 0) {
        uint32_t own[kRun / 2][4];
#pragma unroll
        for (int k = 0; k < kRun / 2; ++k) LoadMatrices<true>(own[k], &gradients[done % 2][32 * k + Lane()]);
        const auto send = [&](int run, const float (&sums)[4]) {
#pragma unroll
          for (int half = 0; half < 2; ++half) {
            // Each run goes to two blocks.
            const int owner = 2 * Warp() + half;
            const int block = 2 * run + (owner >= kWarps ? 1 : 0);
            const uint32_t part = Pack<Bf16, 2>::From({sums[2 * half], sums[2 * half + 1]}).pairs[0];
            if (block < Blocks())
              Send(part, &parts[(done + 1) % 2][blockIdx.x][owner % kWarps * kWarpSize + Lane()],
                   arrived[(done + 1) % 2], OffsetToBlock(arrived, block));
          }
        };
        constexpr int kRunsInRegisters = kFragmentsInRegisters / kRun;
        float sums[kRunsInRegisters][4]{};
#pragma unroll
        for (int i = 0; i < kFragmentsInRegisters; ++i) {
          const int k = i / kRunsInRegisters;
          MultiplyOnTensorCores(sums[i % kRunsInRegisters], weights_[i % kRunsInRegisters * kRun + k],
                                own[k / 2][k % 2 * 2], own[k / 2][k % 2 * 2 + 1]);
        }
#pragma unroll
        for (int run = 0; run < kRunsInRegisters; ++run) send(run, sums[run]);
        for (int run = kRunsInRegisters; run < runs; ++run) {
          float more[4]{};
#pragma unroll
          for (int k = 0; k < kRun; ++k)
            MultiplyOnTensorCores(more, Overflow(run * kRun + k).words, own[k / 2][k % 2 * 2],
                                  own[k / 2][k % 2 * 2 + 1]);
          send(run, more);
        }
      }
#pragma unroll
      for (int u = 0; u < 2; ++u) {
#pragma unroll
        for (int gate = 0; gate < 4; ++gate) {
          if (step < length_[u])
            to[RowAt(step, u)][gate * o_.cells].bits = static_cast<uint16_t>(rounded[gate].pairs[0] >> (16 * u));
        }
      }
      // Neighbouring lanes share their lines, so each takes one of the two utterances.
      const int u = Lane() / 4 % 2;
      if (const int ahead = step - kStepsAhead; ahead >= 0 && ahead < (u == 0 ? length_[0] : length_[1])) {
        const int row = u == 0 ? RowAt(ahead, 0) : RowAt(ahead, 1);
        PrefetchLine(gates_[row]);
        PrefetchLine(states_[row]);
        PrefetchLine(from[row]);
      }
    }
    SyncCluster();
  }

 private:
  /// How early a step's operands are brought into the cache.
  static constexpr int kStepsAhead = 6;

  /// What the backward pass reads for one step. Zeros past an utterance's end give zero gradients there.
  struct Kept {
    Pack<Bf16, 4> gates;
    float previous_state;
    Bf16 dy;
  };

  __device__ __forceinline__ static int Blocks() { return static_cast<int>(gridDim.x); }
  __device__ __forceinline__ static int Direction() { return static_cast<int>(blockIdx.z); }
  __device__ __forceinline__ static int FirstCell() { return static_cast<int>(blockIdx.x) * kBlockCells; }
  __device__ __forceinline__ static int Cell() { return FirstCell() + static_cast<int>(threadIdx.x) / 4; }
  __device__ __forceinline__ int OwnCol() const { return Direction() * o_.cells + Cell(); }
  __device__ __forceinline__ int GateCol() const { return 4 * Direction() * o_.cells + Cell(); }
  __device__ __forceinline__ int RowAt(int step, int u) const { return first_row_[u] + (1 - 2 * Direction()) * step; }

  __device__ __forceinline__ uint32_t Weight(int gate, int cell, int earlier) const {
    return cell < o_.cells && earlier < o_.cells ? o_.weight[(4 * Direction() + gate) * o_.cells + cell][earlier].bits
                                                 : 0;
  }

  struct alignas(16) Fragment {
    uint32_t words[4];
  };

  __device__ __forceinline__ static Fragment& Overflow(int fragment) {
    extern __shared__ Fragment overflow[];
    return overflow[(fragment - kFragmentsInRegisters) * kThreads + threadIdx.x];
  }

  /// `weight(fragment, row, col)` gives the bits.
  template <class F>
  __device__ __forceinline__ void LoadWeights(int fragments, const F& weight) {
    const auto word = [&](int fragment, int i) {
      const int row = Lane() / 4 + i % 2 * 8;
      const int col = Lane() % 4 * 2 + i / 2 * 8;
      return weight(fragment, row, col) | weight(fragment, row, col + 1) << 16U;
    };
#pragma unroll
    for (int i = 0; i < 4 * kFragmentsInRegisters; ++i) weights_[i / 4][i % 4] = word(i / 4, i % 4);
    for (int i = kFragmentsInRegisters; i < fragments; ++i)
      Overflow(i) = {word(i, 0), word(i, 1), word(i, 2), word(i, 3)};
  }

  /// Gives the barriers for even and odd steps, once all blocks of the cluster have theirs.
  __device__ __forceinline__ static ByteBarrier* Connect(int bytes) {
    __shared__ ByteBarrier arrived[2];
    for (int i = 0; i < 2 && threadIdx.x == 0; ++i) {
      arrived[i].Initialize(1);
      arrived[i].ArriveExpecting(bytes);
    }
    SyncCluster();
    return arrived;
  }

  /// No block can send for the step after next before it has this one's results of the next, so two buffers are enough.
  __device__ __forceinline__ static void Await(ByteBarrier* arrived, int step, int bytes) {
    arrived[step % 2].AwaitPhase((step - 1) / 2);
    if (threadIdx.x == 0) arrived[step % 2].ArriveExpecting(bytes);
  }

  __device__ __forceinline__ void LoadSums(const OwnColumn<const Bf16>& from, int step, Bf16 (&sums)[2][4]) const {
#pragma unroll
    for (int i = 0; i < 8; ++i)
      sums[i / 4][i % 4] = step < length_[i / 4] ? from[RowAt(step, i / 4)][i % 4 * o_.cells] : Bf16{};
  }

  __device__ __forceinline__ Kept LoadKept(const OwnColumn<const Bf16>& from, int step, int u) const {
    const auto is_real = [&](int any) { return static_cast<unsigned>(any) < static_cast<unsigned>(length_[u]); };
    Kept kept{};
    if (is_real(step - 1)) kept.previous_state = *states_[RowAt(step - 1, u)];
    if (is_real(step)) kept.gates = LoadPack<4>(gates_[RowAt(step, u)]);
    if (is_real(step)) kept.dy = *from[RowAt(step, u)];
    return kept;
  }

  const ResidentLstmOperands& o_;
  OwnColumn<Bf16> gates_;
  OwnColumn<float> states_;
  int steps_;
  int first_row_[2];
  int length_[2];
  uint32_t weights_[kFragmentsInRegisters][4];
};

#endif

template <bool kBackward>
__global__ void __launch_bounds__(ResidentLstmShape::kThreads, 1)
    ResidentLstmKernel([[maybe_unused]] const __grid_constant__ ResidentLstmOperands operands) {
  AwaitEarlierKernels();
#if __CUDA_ARCH__ >= 900
  ResidentLstmThread thread(operands);
  kBackward ? thread.Backward() : thread.Forward();
#endif
}

/// Gives false, having done nothing, if the device or the size does not allow it. Both passes give the same answer.
inline bool RunResidentLstm(const Pass& pass, int directions, TensorView gates, MatrixView<float> states,
                            bool backward) {
  using Shape = ResidentLstmShape;
  Device& device = *pass.output.device();
  const int cells = static_cast<int>(pass.output.cols() / directions);
  if (!device.properties().is_gpu || pass.output.type() != ElementType::kBf16 ||
      Shape::Blocks(cells) > Shape::kMostBlocks)
    return false;
  static const std::array kLaunch{KernelLauncher(ResidentLstmKernel<false>), KernelLauncher(ResidentLstmKernel<true>)};
  const LaunchShape shape{dim3(Shape::Blocks(cells), CeilDiv(pass.frames.utterances, Shape::kUtterances), directions),
                          Shape::kThreads, Shape::SharedBytes(cells), Shape::Blocks(cells)};
  if (!kLaunch[0].FitsClusters(shape) || !kLaunch[1].FitsClusters(shape)) return false;
  const ConstTensorView from = backward ? pass.output_gradient : pass.inputs[0];
  const TensorView to = backward ? pass.input_gradients[0] : pass.output;
  const ResidentLstmOperands operands{
      pass.frames,     cells,         pass.parameters[0].rounded.As<Bf16>(),
      from.As<Bf16>(), to.As<Bf16>(), pass.training ? gates.As<Bf16>() : MatrixView<Bf16>(),
      states};
  const char* name = backward ? "Lstm.resident-backward" : "Lstm.resident";
  const auto outputs = static_cast<double>(pass.output.rows() * pass.output.cols());
  device.Launch({name, 22 * outputs, 8 * outputs * cells},
                [&] { kLaunch[backward ? 1 : 0](name, device, shape, operands); });
  return true;
}

}  // namespace senone::detail
