#include "src/audio/audio-reader.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <mutex>
#include <numeric>
#include <span>

#include <fmt/core.h>
#include <sndfile.h>

#include "cudamatrix/error.h"
#include "src/audio/truncation.h"
#include "src/io/error-label.h"
#include "src/io/find-file.h"

namespace senone {
namespace {

// Resampling multiplies the length by a ratio of rates, so a damaged rate must not get that far.
constexpr int kMinSampleRate = 1000;
constexpr int kMaxSampleRate = 768000;

constexpr sf_count_t kBlockSamples = 16384;

/// Bytes that libsndfile can seek in. It needs that for most formats, so a pipe cannot be decoded as it arrives.
struct VirtualFile {
  SeekableBytes bytes;
  sf_count_t position = 0;

  static VirtualFile& From(void* file) { return *static_cast<VirtualFile*>(file); }
  static sf_count_t Length(void* file) { return From(file).bytes.size(); }
  static sf_count_t Tell(void* file) { return From(file).position; }

  static sf_count_t Seek(sf_count_t offset, int whence, void* file) {
    sf_count_t origin = 0;
    if (whence == SEEK_CUR) origin = Tell(file);
    if (whence == SEEK_END) origin = Length(file);
    if (offset < -origin || offset > SF_COUNT_MAX - origin) return -1;
    return From(file).position = origin + offset;
  }

  static sf_count_t Read(void* destination, sf_count_t count, void* file) {
    const sf_count_t copied =
        From(file).bytes.Read(Tell(file), {static_cast<char*>(destination), static_cast<size_t>(count)});
    From(file).position += copied;
    return copied;
  }
};

}  // namespace

class AudioStream::Decoder {
 public:
  Decoder(SeekableBytes bytes, int channel) : file_{std::move(bytes)}, channel_(channel) {
    if (file_.bytes.size() == 0) throw Error("empty: 0 bytes");
    SF_VIRTUAL_IO callbacks{VirtualFile::Length, VirtualFile::Seek, VirtualFile::Read, nullptr, VirtualFile::Tell};
    // libsndfile keeps the reason for a failed open in a global.
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    sound_.reset(sf_open_virtual(&callbacks, SFM_READ, &info_, &file_));
    if (!sound_) throw Error(fmt::format("not readable as audio: {}", sf_strerror(nullptr)));
    if (SampleRate() < kMinSampleRate || SampleRate() > kMaxSampleRate)
      throw Error(fmt::format("sample rate {} is outside {} to {} Hz", SampleRate(), kMinSampleRate, kMaxSampleRate));
    if (channel >= info_.channels)
      throw Error(fmt::format("it has no channel {}: its last is {}", channel, info_.channels - 1));
  }

  int SampleRate() const { return info_.samplerate; }

  /// Reads until the data ends, since the header's length may be a placeholder or a lie.
  bool Append(int64_t count, std::vector<float>& samples) {
    if (samples.empty()) samples.reserve(std::clamp<int64_t>(info_.frames, 0, std::min(count, file_.bytes.size())));
    std::vector<float> block(kBlockSamples);
    while (count > 0) {
      const std::span<const float> mono = ReadMono(std::min<int64_t>(count, kBlockSamples / info_.channels), block);
      if (mono.empty()) {
        CheckNotTruncated(file_.bytes, info_.frames, decoded_, SampleRate());
        return false;
      }
      CheckFinite(mono);
      samples.insert(samples.end(), mono.begin(), mono.end());
      decoded_ += std::ssize(mono);
      count -= std::ssize(mono);
    }
    return true;
  }

 private:
  void CheckFinite(std::span<const float> mono) const {
    // This loop vectorises, and a search does not.
    int faults = 0;
    for (const float sample : mono) faults += std::isfinite(sample) ? 0 : 1;
    if (faults == 0) return;
    const auto bad = std::ranges::find_if_not(mono, [](float sample) { return std::isfinite(sample); });
    throw Error(fmt::format("sample {} is not finite", decoded_ + (bad - mono.begin())));
  }

  std::span<const float> ReadMono(int64_t count, std::span<float> block) {
    const sf_count_t frames = sf_readf_float(sound_.get(), block.data(), count);
    if (sf_error(sound_.get()) != SF_ERR_NO_ERROR)
      throw Error(fmt::format("truncated or damaged: {}", sf_strerror(sound_.get())));
    const int channels = info_.channels;
    for (sf_count_t i = 0; channels > 1 && i < frames; ++i) {
      const auto frame = block.begin() + i * channels;
      block[i] = channel_ == AudioSource::kMixed
                     ? std::accumulate(frame, frame + channels, 0.0F) / static_cast<float>(channels)
                     : frame[channel_];
    }
    return block.first(frames);
  }

  VirtualFile file_;
  int channel_;
  SF_INFO info_{};
  std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> sound_{nullptr, sf_close};
  int64_t decoded_ = 0;
};

std::string AudioSource::Name() const { return kind == Kind::kFile ? location : fmt::format("command '{}'", location); }

AudioStream::AudioStream(const AudioSource& source) : name_(source.Name()) {
  SeekableBytes bytes = source.kind == AudioSource::Kind::kFile
                            ? SeekableBytes::OfFile(WithAccentsAsOnDisk(source.location))
                            : SeekableBytes::OfCommand(source.location);
  decoder_ = WithErrorLabel(name_, [&] { return std::make_unique<Decoder>(std::move(bytes), source.channel); });
}

AudioStream::AudioStream(AudioStream&& other) noexcept = default;
AudioStream& AudioStream::operator=(AudioStream&& other) noexcept = default;
AudioStream::~AudioStream() = default;

int AudioStream::SampleRate() const { return decoder_->SampleRate(); }

bool AudioStream::Append(int64_t count, std::vector<float>& samples) {
  return WithErrorLabel(name_, [&] { return decoder_->Append(count, samples); });
}

}  // namespace senone
