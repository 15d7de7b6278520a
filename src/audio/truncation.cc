#include "src/audio/truncation.h"

#include <algorithm>
#include <optional>

#include <fmt/core.h>
#include <sndfile.h>

#include "cudamatrix/error.h"
#include "src/io/text.h"

namespace senone {
namespace {

// A converter that writes to a pipe can only estimate the length, so a small shortfall is not damage.
constexpr double kMaxMissingSeconds = 0.1;
constexpr double kMaxMissingShare = 0.1;

// Writers that cannot seek back to the header put a size of about 2 or 4 GB there.
constexpr uint64_t kSmallestPlaceholder = 0x7F000000;

enum class ByteOrder : uint8_t { kLittle, kBig };

uint64_t ReadUnsigned(std::string_view bytes, ByteOrder order) {
  uint64_t value = 0;
  for (size_t i = 0; i < bytes.size(); ++i) {
    value = value << 8 | static_cast<uint8_t>(bytes[order == ByteOrder::kBig ? i : bytes.size() - 1 - i]);
  }
  return value;
}

/// The size that a WAV or AIFF file gives for itself, after its first 8 bytes.
std::optional<uint64_t> ContainerSize(std::string_view file) {
  if (file.size() < 28) return std::nullopt;
  const std::string_view magic = file.substr(0, 4);
  if (magic == "RF64") return ReadUnsigned(file.substr(20, 8), ByteOrder::kLittle);
  if (magic != "RIFF" && magic != "RIFX" && magic != "FORM") return std::nullopt;
  const uint64_t size = ReadUnsigned(file.substr(4, 4), magic == "RIFF" ? ByteOrder::kLittle : ByteOrder::kBig);
  return size < kSmallestPlaceholder ? std::optional(size) : std::nullopt;
}

std::optional<int64_t> SphereFrames(std::string_view file) {
  constexpr std::string_view kField = "sample_count -i ";
  const size_t field = file.substr(0, file.find("end_head")).find(kField);
  if (field == std::string_view::npos) return std::nullopt;
  std::string_view rest = file.substr(field + kField.size());
  return ParseNumber<int64_t>(TakeWord(rest));
}

/// Whether the last page is whole and carries the end-of-stream flag.
bool OggStreamEnds(std::string_view file) {
  constexpr size_t kPageHeaderSize = 27;
  constexpr size_t kFlagsOffset = 5;
  constexpr int kEndOfStream = 4;
  bool ended = false;
  while (file.starts_with("OggS")) {
    if (file.size() < kPageHeaderSize) return false;
    const auto num_segments = static_cast<uint8_t>(file[kPageHeaderSize - 1]);
    size_t page_size = kPageHeaderSize + num_segments;
    for (const char segment : file.substr(kPageHeaderSize, num_segments)) page_size += static_cast<uint8_t>(segment);
    if (page_size > file.size()) return false;
    ended = (file[kFlagsOffset] & kEndOfStream) != 0;
    file.remove_prefix(page_size);
  }
  return ended;
}

/// Whether the format records a frame count that libsndfile passes on. For an MP3 file with no Xing or Info frame it
/// guesses from the file's size.
bool StatesFrameCount(std::string_view file) {
  return file.starts_with("fLaC") || file.find("Xing") != std::string_view::npos ||
         file.find("Info") != std::string_view::npos;
}

/// The frames that the header promises, or 0 if it promises nothing.
double PromisedFrames(std::string_view file, int64_t stated_frames, int64_t decoded_frames) {
  if (const std::optional<uint64_t> size = ContainerSize(file)) {
    return static_cast<double>(decoded_frames) * static_cast<double>(*size) / static_cast<double>(file.size() - 8);
  }
  if (file.starts_with("NIST_1A")) return static_cast<double>(SphereFrames(file).value_or(0));
  const bool fell_short = stated_frames != SF_COUNT_MAX && stated_frames > decoded_frames;
  return fell_short && StatesFrameCount(file) ? static_cast<double>(stated_frames) : 0;
}

}  // namespace

void CheckNotTruncated(std::string_view file, int64_t stated_frames, int64_t decoded_frames, int sample_rate) {
  const double seconds = static_cast<double>(decoded_frames) / sample_rate;
  if (file.starts_with("OggS") && !OggStreamEnds(file)) {
    throw Error(fmt::format("truncated: the Ogg stream breaks off after {:.2f} s", seconds));
  }
  const double promised = PromisedFrames(file, stated_frames, decoded_frames) / sample_rate;
  if (promised - seconds > std::min(kMaxMissingSeconds, kMaxMissingShare * promised)) {
    throw Error(fmt::format("truncated: it holds {:.2f} s but its header says {:.2f} s", seconds, promised));
  }
}

}  // namespace senone
