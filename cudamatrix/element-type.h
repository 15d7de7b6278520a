#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "cudamatrix/host-device.h"

namespace senone {

/// The upper half of a float. It only stores: arithmetic on it is done in float.
struct Bf16 {
  Bf16() = default;
  /// Rounds to nearest, ties to even.
  SENONE_HOST_DEVICE explicit Bf16(float value) {
    const auto word = std::bit_cast<uint32_t>(value);
    const uint32_t rounded = word + 0x7fffU + ((word >> 16U) & 1U);
    const bool is_nan = (word & 0x7fffffffU) > 0x7f800000U;
    bits = static_cast<uint16_t>((is_nan ? 0x7fc00000U : rounded) >> 16U);
  }
  SENONE_HOST_DEVICE explicit operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16U); }

  uint16_t bits;
};

/// The type in which stored values of type T are computed.
template <class T>
using ValueOf = std::conditional_t<std::is_same_v<std::remove_const_t<T>, Bf16>, float, std::remove_const_t<T>>;

enum class ElementType : uint8_t { kBf16, kFloat, kDouble };

template <class T>
constexpr ElementType ElementTypeOf() {
  using Plain = std::remove_const_t<T>;
  static_assert(std::is_floating_point_v<ValueOf<T>>);
  if (std::is_same_v<Plain, Bf16>) return ElementType::kBf16;
  return std::is_same_v<Plain, float> ? ElementType::kFloat : ElementType::kDouble;
}

constexpr int64_t SizeOf(ElementType type) { return int64_t{2} << static_cast<int>(type); }

constexpr const char* NameOf(ElementType type) {
  if (type == ElementType::kBf16) return "bf16";
  return type == ElementType::kFloat ? "float32" : "float64";
}

}  // namespace senone
