#pragma once

#include <zlib.h>

#include <cstdint>
#include <span>

namespace senone {

/// Tells contents apart that differ by accident. It is the same on every machine.
class Digest {
 public:
  template <class T>
  Digest& Add(std::span<const T> values) {
    if (!values.empty()) crc_ = crc32_z(crc_, reinterpret_cast<const Bytef*>(values.data()), values.size_bytes());
    return *this;
  }
  uint32_t value() const { return static_cast<uint32_t>(crc_); }

 private:
  uLong crc_ = 0;
};

}  // namespace senone
