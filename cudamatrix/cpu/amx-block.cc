#include "cudamatrix/cpu/amx-block.h"

#include <asm/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>

#define SENONE_AMX_CODE __attribute__((target("avx512f,avx512bw,avx512vl,avx512bf16,amx-tile,amx-bf16")))

namespace senone::detail {
namespace {

/// All eight registers have 16 rows of 64 bytes: 0 to 3 hold sums, 4 and 5 rows of a, and 6 and 7 columns of b.
struct alignas(64) RegisterShapes {
  uint8_t palette = 1;
  std::array<uint8_t, 15> reserved{};
  std::array<uint16_t, 16> row_bytes{64, 64, 64, 64, 64, 64, 64, 64};
  std::array<uint8_t, 16> rows{16, 16, 16, 16, 16, 16, 16, 16};
};
constexpr RegisterShapes kShapes;

struct alignas(64) Square {
  std::array<std::array<float, kAmxSide>, kAmxSide> sums;
};

/// Calls `between` after each step.
template <class Between>
SENONE_AMX_CODE inline void MultiplySquare(const Slab& a, const Line* columns, Square& square, const Between& between) {
  const int64_t pitch = a.stride * int64_t{sizeof(Bf16)};
  constexpr int64_t kPanelPitch = kPanelVectors * sizeof(Line);
  _tile_zero(0);
  _tile_zero(1);
  _tile_zero(2);
  _tile_zero(3);
  for (int64_t i = 0; i < a.inner; i += kLineValues, columns += kLanes * kPanelVectors) {
    _tile_loadd(4, a.Row(0) + i, pitch);
    _tile_stream_loadd(6, columns, kPanelPitch);
    _tile_dpbf16ps(0, 4, 6);
    _tile_stream_loadd(7, columns + 1, kPanelPitch);
    _tile_dpbf16ps(1, 4, 7);
    _tile_loadd(5, a.Row(kLanes) + i, pitch);
    _tile_dpbf16ps(2, 5, 6);
    _tile_dpbf16ps(3, 5, 7);
    between();
  }
  constexpr int64_t kSumsPitch = kAmxSide * sizeof(float);
  _tile_stored(0, square.sums[0].data(), kSumsPitch);
  _tile_stored(1, square.sums[0].data() + kLanes, kSumsPitch);
  _tile_stored(2, square.sums[kLanes].data(), kSumsPitch);
  _tile_stored(3, square.sums[kLanes].data() + kLanes, kSumsPitch);
}

template <class T>
SENONE_AMX_CODE void MultiplyWithTiles(const Slab& a, const Line* panels, int64_t cols, int64_t lines,
                                       const Target<T>& c, Prefetcher next) {
  // The compiler does not know that the registers' loads read memory.
  std::atomic_signal_fence(std::memory_order_seq_cst);
  _tile_loadconfig(&kShapes);
  const int64_t lines_per_step = CeilDiv(kAmxSide, CeilDiv(cols, kAmxSide));
  Square square;
  for (int64_t row = 0; row < a.outer; row += kAmxSide) {
    // The last square moves up to stay inside a.
    const int64_t top = Max<int64_t>(Min(row, a.outer - kAmxSide), 0);
    const int64_t end = Min(top + kAmxSide, a.outer);
    Prefetcher below(a.Part(end, kAmxSide, 0, a.inner));
    for (int64_t col = 0; col < cols; col += kAmxSide) {
      for (int64_t r = row; r < end; ++r) {
        for (int64_t done = 0; done < kAmxSide; done += 64 / sizeof(T))
          __builtin_prefetch(c.At(r, col + done).data, 1, 2);
      }
      const Line* columns = panels + col / kPanelCols * kPanelCols * lines + col % kPanelCols / kLanes;
      MultiplySquare(a.Part(top, kAmxSide, 0, a.inner), columns, square, [&] {
        for (int64_t i = 0; i < lines_per_step; ++i) below.FetchLine();
        next.FetchLine();
      });
      for (int64_t r = row; r < end; ++r) {
        for (int64_t done = 0; done < kAmxSide; done += kLanes)
          StoreSums(c.At(r, col + done), cols - col - done, _mm512_load_ps(&square.sums[r - top][done]));
      }
    }
  }
  _tile_release();
}

}  // namespace

bool MayUseAmx() {
  constexpr int kTileData = 18;
  static const bool kIsAllowed =
      __builtin_cpu_supports("amx-bf16") && syscall(SYS_arch_prctl, ARCH_REQ_XCOMP_PERM, kTileData) == 0;
  return kIsAllowed;
}

template <class T>
void MultiplyBlockWithAmx(const Slab& a, const Line* panels, int64_t cols, int64_t lines, const Target<T>& c,
                          Prefetcher next) {
  MultiplyWithTiles(a, panels, cols, lines, c, next);
}

template void MultiplyBlockWithAmx(const Slab&, const Line*, int64_t, int64_t, const Target<float>&, Prefetcher);
template void MultiplyBlockWithAmx(const Slab&, const Line*, int64_t, int64_t, const Target<Bf16>&, Prefetcher);

}  // namespace senone::detail
