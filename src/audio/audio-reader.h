#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "src/audio/audio.h"

namespace senone {

/// Where a recording comes from. The kind is explicit so that no file name can be taken for a command.
struct AudioSource {
  enum class Kind : uint8_t { kFile, kCommand };
  /// The mean of the channels.
  static constexpr int16_t kMixed = -1;

  Kind kind = Kind::kFile;
  std::string location;      ///< A path, or a shell command (without a final `|`) that prints an audio file.
  int16_t channel = kMixed;  ///< From 0.

  /// How messages refer to this source.
  std::string Name() const;
};

/// Decodes WAV, FLAC, Ogg Vorbis, Opus, MP3, AIFF or SPHERE a part at a time. Throws, naming the source, if it cannot
/// be read, is truncated or holds a non-finite sample. Audio with no samples is not an error.
class AudioStream {
 public:
  explicit AudioStream(const AudioSource& source);
  AudioStream(AudioStream&& other) noexcept;
  AudioStream& operator=(AudioStream&& other) noexcept;
  ~AudioStream();

  const std::string& Name() const { return name_; }
  int SampleRate() const;
  /// Appends `count` samples, or all that are left, in which case it gives false.
  bool Append(int64_t count, std::vector<float>& samples);

 private:
  class Decoder;

  std::string name_;
  std::unique_ptr<Decoder> decoder_;
};

}  // namespace senone
