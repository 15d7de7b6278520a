#include "src/audio/audio-reader.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <mutex>
#include <numeric>
#include <string_view>

#include <fmt/core.h>
#include <sndfile.h>

#include "cudamatrix/error.h"
#include "src/audio/truncation.h"
#include "src/io/read-bytes.h"

namespace senone {
namespace {

// Resampling multiplies the length by a ratio of rates, so a damaged rate must not get that far.
constexpr int kMinSampleRate = 1000;
constexpr int kMaxSampleRate = 768000;

constexpr sf_count_t kBlockSamples = 16384;

/// Bytes that libsndfile can seek in. It needs that for most formats, so a pipe cannot be decoded as it arrives.
struct MemoryFile {
  std::string_view bytes;
  sf_count_t position = 0;

  static MemoryFile& From(void* file) { return *static_cast<MemoryFile*>(file); }
  static sf_count_t Length(void* file) { return std::ssize(From(file).bytes); }
  static sf_count_t Tell(void* file) { return From(file).position; }

  static sf_count_t Seek(sf_count_t offset, int whence, void* file) {
    sf_count_t origin = 0;
    if (whence == SEEK_CUR) origin = Tell(file);
    if (whence == SEEK_END) origin = Length(file);
    if (offset < -origin || offset > SF_COUNT_MAX - origin) return -1;
    return From(file).position = origin + offset;
  }

  static sf_count_t Read(void* destination, sf_count_t count, void* file) {
    if (Tell(file) >= Length(file)) return 0;
    const auto copied =
        static_cast<sf_count_t>(From(file).bytes.copy(static_cast<char*>(destination), count, Tell(file)));
    From(file).position += copied;
    return copied;
  }
};

using Decoder = std::unique_ptr<SNDFILE, int (*)(SNDFILE*)>;

Decoder OpenDecoder(MemoryFile& file, SF_INFO& info) {
  SF_VIRTUAL_IO callbacks{MemoryFile::Length, MemoryFile::Seek, MemoryFile::Read, nullptr, MemoryFile::Tell};
  // libsndfile keeps the reason for a failed open in a global.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  Decoder decoder(sf_open_virtual(&callbacks, SFM_READ, &info, &file), sf_close);
  if (!decoder) throw Error(fmt::format("not readable as audio: {}", sf_strerror(nullptr)));
  return decoder;
}

/// Reads until the data ends, since the header's length may be a placeholder or a lie.
std::vector<float> ReadMono(SNDFILE* decoder, int channels) {
  std::vector<float> samples;
  std::vector<float> block(kBlockSamples);
  while (true) {
    const sf_count_t frames = sf_readf_float(decoder, block.data(), kBlockSamples / channels);
    if (sf_error(decoder) != SF_ERR_NO_ERROR) {
      throw Error(fmt::format("truncated or damaged: {}", sf_strerror(decoder)));
    }
    if (frames == 0) return samples;
    for (sf_count_t i = 0; channels > 1 && i < frames; ++i) {
      const auto frame = block.begin() + i * channels;
      block[i] = std::accumulate(frame, frame + channels, 0.0F) / static_cast<float>(channels);
    }
    samples.insert(samples.end(), block.begin(), block.begin() + frames);
  }
}

Audio Decode(std::string_view bytes) {
  if (bytes.empty()) throw Error("empty: 0 bytes");
  MemoryFile file{bytes};
  SF_INFO info{};
  const Decoder decoder = OpenDecoder(file, info);
  if (info.samplerate < kMinSampleRate || info.samplerate > kMaxSampleRate) {
    throw Error(fmt::format("sample rate {} is outside {} to {} Hz", info.samplerate, kMinSampleRate, kMaxSampleRate));
  }
  Audio audio{ReadMono(decoder.get(), info.channels), info.samplerate};
  CheckNotTruncated(bytes, info.frames, std::ssize(audio.samples), info.samplerate);
  const auto bad = std::ranges::find_if_not(audio.samples, [](float sample) { return std::isfinite(sample); });
  if (bad != audio.samples.end()) throw Error(fmt::format("sample {} is not finite", bad - audio.samples.begin()));
  return audio;
}

}  // namespace

std::string AudioSource::Name() const { return kind == Kind::kFile ? location : fmt::format("command '{}'", location); }

Audio ReadAudio(const AudioSource& source) {
  const std::string bytes =
      source.kind == AudioSource::Kind::kFile ? ReadFile(source.location) : ReadCommandOutput(source.location);
  try {
    return Decode(bytes);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", source.Name(), error.what()));
  }
}

}  // namespace senone
