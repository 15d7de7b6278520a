#include "src/tables/wave.h"

#include <endian.h>

#include <algorithm>
#include <array>
#include <istream>
#include <limits>
#include <string_view>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "cudamatrix/io/kaldi-binary.h"

namespace senone {
namespace {

constexpr uint32_t kPcm = 1;
constexpr uint32_t kExtensible = 0xFFFE;
constexpr uint32_t kPlainFormatBytes = 16;
/// The extensible format names the true one after this many further bytes.
constexpr uint32_t kBytesBeforeSubformat = 8;
constexpr uint32_t kPlaceholderOfSox = 0x7FFFF000;
constexpr uint32_t kHighestRate = 768000;

class WaveReader {
 public:
  explicit WaveReader(std::istream& in) : in_(in) {}

  void Read(Wave& x) {
    const std::string magic = Tag();
    big_endian_ = magic == "RIFX";
    const uint32_t file_bytes = Number<4>();
    if ((magic != "RIFF" && !big_endian_) || Tag() != "WAVE") {
      throw Error("expected a WAV file; for other audio, write a command such as 'sox FILE -t wav - |'");
    }
    x.channels = 0;
    for (std::string tag = Tag(); tag != "data"; tag = Tag()) {
      const int64_t bytes = Number<4>();
      const int64_t used = tag == "fmt " ? ReadFormat(bytes, x) : 0;
      in_.ignore(bytes + bytes % 2 - used);
    }
    if (x.channels == 0) throw Error("the WAV file has no format before its samples");
    const uint32_t bytes = Number<4>();
    const bool streamed =
        bytes == 0 || file_bytes == 0 || bytes == kPlaceholderOfSox || bytes == UINT32_MAX || file_bytes == UINT32_MAX;
    ReadSamples(streamed ? std::numeric_limits<int64_t>::max() : bytes / 2, x);
    x.promised_samples = streamed ? std::ssize(x.samples) : bytes / 2;
  }

 private:
  std::string Tag() {
    const auto tag = detail::ReadHeader<std::array<char, 4>>(*in_.rdbuf());
    return {tag.begin(), tag.end()};
  }

  template <size_t kBytes>
  uint32_t Number() {
    auto bytes = detail::ReadHeader<std::array<uint8_t, kBytes>>(*in_.rdbuf());
    if (!big_endian_) std::ranges::reverse(bytes);
    uint32_t number = 0;
    for (const uint8_t byte : bytes) number = number << 8U | byte;
    return number;
  }

  /// Returns the count of bytes that it read.
  int64_t ReadFormat(int64_t bytes, Wave& x) {
    uint32_t format = Number<2>();
    const uint32_t channels = Number<2>();
    const uint32_t rate = Number<4>();
    in_.ignore(6);  // Bytes in a second and in a frame, which follow from the rest.
    const uint32_t bits = Number<2>();
    int64_t used = kPlainFormatBytes;
    if (format == kExtensible) {
      in_.ignore(kBytesBeforeSubformat);
      format = Number<4>();
      used += kBytesBeforeSubformat + 4;
    }
    if (format != kPcm || bits != 16 || channels == 0 || rate == 0 || rate > kHighestRate || bytes < used) {
      throw Error(fmt::format("expected 16-bit PCM but found format {} with {} bits, {} channels and {} Hz", format,
                              bits, channels, rate));
    }
    x.channels = static_cast<int>(channels);
    x.sample_rate = static_cast<int>(rate);
    return used;
  }

  void ReadSamples(int64_t most, Wave& x) {
    x.samples = detail::ReadAtMost<int16_t>(*in_.rdbuf(), most);
    if (x.Length() == 0) throw Error("the WAV file has no samples");
    if (!big_endian_) return;
    for (int16_t& sample : x.samples) sample = static_cast<int16_t>(be16toh(sample));
  }

  std::istream& in_;
  bool big_endian_ = false;
};

}  // namespace

void Wave::KeepChannel(int channel) {
  const int64_t length = Length();
  for (int64_t i = 0; channels > 1 && i < length; ++i) samples[i] = samples[i * channels + channel];
  samples.resize(length);
  channels = 1;
}

void Read(std::istream& in, Wave& x) { WaveReader(in).Read(x); }

}  // namespace senone
