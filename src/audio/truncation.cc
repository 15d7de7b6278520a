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

constexpr int64_t kLongestHeader = 4096;
/// Those at the start of an MP3 file may hold pictures.
constexpr int64_t kLongestTags = 16 << 20;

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
bool OggStreamEnds(const SeekableBytes& file) {
  constexpr size_t kPageHeaderSize = 27;
  constexpr size_t kMostSegments = 255;
  constexpr size_t kFlagsOffset = 5;
  constexpr int kEndOfStream = 4;
  bool ended = false;
  for (int64_t offset = 0; offset <= file.size();) {
    const std::string page = file.Substring(offset, kPageHeaderSize + kMostSegments);
    if (!page.starts_with("OggS")) return ended;
    if (page.size() < kPageHeaderSize) return false;
    const auto num_segments = static_cast<uint8_t>(page[kPageHeaderSize - 1]);
    offset += static_cast<int64_t>(kPageHeaderSize) + num_segments;
    for (const char segment : page.substr(kPageHeaderSize, num_segments)) offset += static_cast<uint8_t>(segment);
    ended = (page[kFlagsOffset] & kEndOfStream) != 0;
  }
  return false;
}

/// Whether the format records a frame count that libsndfile passes on. For an MP3 file with no Xing or Info frame it
/// guesses from the file's size.
bool StatesFrameCount(const SeekableBytes& bytes) {
  const std::string file = bytes.Substring(0, kLongestTags);
  return file.starts_with("fLaC") || file.find("Xing") != std::string_view::npos ||
         file.find("Info") != std::string_view::npos;
}

/// The frames that the header promises, or 0 if it promises nothing.
double PromisedFrames(const SeekableBytes& file, int64_t stated_frames, int64_t decoded_frames) {
  const std::string header = file.Substring(0, kLongestHeader);
  if (const std::optional<uint64_t> size = ContainerSize(header)) {
    return static_cast<double>(decoded_frames) * static_cast<double>(*size) / static_cast<double>(file.size() - 8);
  }
  if (header.starts_with("NIST_1A")) return static_cast<double>(SphereFrames(header).value_or(0));
  const bool fell_short = stated_frames != SF_COUNT_MAX && stated_frames > decoded_frames;
  return fell_short && StatesFrameCount(file) ? static_cast<double>(stated_frames) : 0;
}

}  // namespace

void CheckNotTruncated(const SeekableBytes& file, int64_t stated_frames, int64_t decoded_frames, int sample_rate) {
  const double seconds = static_cast<double>(decoded_frames) / sample_rate;
  if (file.Substring(0, 4) == "OggS" && !OggStreamEnds(file)) {
    throw Error(fmt::format("truncated: the Ogg stream breaks off after {:.2f} s", seconds));
  }
  const double promised = PromisedFrames(file, stated_frames, decoded_frames) / sample_rate;
  if (promised - seconds > std::min(kMaxMissingSeconds, kMaxMissingShare * promised)) {
    throw Error(fmt::format("truncated: it holds {:.2f} s but its header says {:.2f} s", seconds, promised));
  }
}

}  // namespace senone
