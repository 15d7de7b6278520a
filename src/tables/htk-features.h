#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string_view>

#include "cudamatrix/io/kaldi-io.h"

namespace senone {

/// A parameter file of HTK's.
struct HtkFeatures {
  /// A kind is one of the first three, plus qualifiers.
  static constexpr uint16_t kMfcc = 6;
  static constexpr uint16_t kFbank = 7;
  static constexpr uint16_t kUser = 9;
  static constexpr uint16_t kWithEnergy = 0100;
  static constexpr uint16_t kWithC0 = 020000;
  static constexpr double kTicksPerMillisecond = 1e4;

  /// Tells it from Kaldi's forms by its first two bytes, the top of a count of frames.
  static bool StartsWith(std::string_view bytes) { return bytes.size() >= 2 && bytes[0] == '\0' && bytes[1] != 'B'; }

  HostMatrix<float> frames;
  /// In ticks of 100 ns.
  int32_t period = 100000;
  uint16_t kind = kUser;
};

/// Also reads HTK's compressed form. A checksum is passed over.
void Read(std::istream& in, HtkFeatures& x);
/// There is no text form, so `form` has no effect.
void Write(std::ostream& out, KaldiForm form, const HtkFeatures& x);

}  // namespace senone
