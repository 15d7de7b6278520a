#pragma once

#include <immintrin.h>

#include <algorithm>
#include <cstdint>

#include "cudamatrix/element-type.h"
#include "cudamatrix/scalar-math.h"

// What the kernels for bf16 products on x86 work on. Both multiply pairs of bf16, neighbours along the inner dimension.
// A packed panel has 64 columns of b: for each pair, four lines of 16 columns.

#define SENONE_BF16_CODE __attribute__((target("avx512f,avx512bw,avx512vl,avx512bf16")))

namespace senone::detail {

inline constexpr int64_t kLanes = 16;
inline constexpr int64_t kLineValues = 2 * kLanes;
inline constexpr int64_t kPanelVectors = 4;
inline constexpr int64_t kPanelCols = kPanelVectors * kLanes;

/// A cache line: 16 pairs.
struct alignas(64) Line {
  __m512i pairs;
};

/// Part of an operand, by its outer dimension (a's rows or b's columns) and the inner one.
struct Slab {
  Slab Part(int64_t first_outer, int64_t most_outer, int64_t first_inner, int64_t most_inner) const {
    return {data + (inner_is_down ? first_inner * stride + first_outer : first_outer * stride + first_inner), stride,
            Min(most_outer, outer - first_outer), Min(most_inner, inner - first_inner), inner_is_down};
  }
  // As it lies in memory.
  int64_t Rows() const { return inner_is_down ? inner : outer; }
  int64_t Cols() const { return inner_is_down ? outer : inner; }
  const Bf16* Row(int64_t row) const { return data + row * stride; }

  const Bf16* data;
  int64_t stride;
  int64_t outer;
  int64_t inner;
  bool inner_is_down;
};

/// Walks through a slab's memory, so that it arrives while the one before it is multiplied.
class Prefetcher {
 public:
  explicit Prefetcher(const Slab& x) : row_(x.data), stride_(x.stride), rows_(x.Rows()), cols_(x.Cols()) {}

  void FetchLine() {
    if (rows_ <= 0) return;
    __builtin_prefetch(row_ + col_, 0, 2);
    col_ += kLineValues;
    if (col_ < cols_) return;
    col_ = 0;
    row_ += stride_;
    --rows_;
  }

 private:
  const Bf16* row_;
  int64_t stride_;
  int64_t rows_;
  int64_t cols_;
  int64_t col_ = 0;
};

inline uint32_t FirstBits(int64_t count) { return (uint64_t{1} << std::clamp<int64_t>(count, 0, 32)) - 1; }

SENONE_BF16_CODE inline __m512i MakePairs(__m256i first, __m256i second) {
  const __m512i order = _mm512_set_epi16(47, 15, 46, 14, 45, 13, 44, 12, 43, 11, 42, 10, 41, 9, 40, 8, 39, 7, 38, 6, 37,
                                         5, 36, 4, 35, 3, 34, 2, 33, 1, 32, 0);
  return _mm512_permutex2var_epi16(_mm512_castsi256_si512(first), order, _mm512_castsi256_si512(second));
}

template <class T>
struct Target {
  Target At(int64_t row, int64_t col) const { return {data + row * stride + col, stride, alpha, beta}; }

  T* data;
  int64_t stride;
  float alpha;
  float beta;
};

SENONE_BF16_CODE inline __m512 Load(const float* x, __mmask16 mask) { return _mm512_maskz_loadu_ps(mask, x); }
SENONE_BF16_CODE inline __m512 Load(const Bf16* x, __mmask16 mask) {
  return _mm512_castsi512_ps(MakePairs(_mm256_setzero_si256(), _mm256_maskz_loadu_epi16(mask, x)));
}
SENONE_BF16_CODE inline void Store(float* x, __mmask16 mask, __m512 values) { _mm512_mask_storeu_ps(x, mask, values); }
SENONE_BF16_CODE inline void Store(Bf16* x, __mmask16 mask, __m512 values) {
  _mm256_mask_storeu_epi16(x, mask, reinterpret_cast<__m256i>(_mm512_cvtneps_pbh(values)));
}

/// Up to 16 cells of a row.
template <class T>
SENONE_BF16_CODE inline void StoreSums(const Target<T>& c, int64_t count, __m512 sums) {
  const __mmask16 mask = FirstBits(count);
  const __m512 scaled = c.alpha * sums;
  Store(c.data, mask, c.beta == 0 ? scaled : _mm512_fmadd_ps(_mm512_set1_ps(c.beta), Load(c.data, mask), scaled));
}

}  // namespace senone::detail
