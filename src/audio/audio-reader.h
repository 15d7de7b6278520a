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

  Kind kind = Kind::kFile;
  std::string location;  ///< A path, or a shell command (without a final `|`) that prints an audio file.

  /// How messages refer to this source.
  std::string Name() const;
};

/// Decodes WAV, FLAC, Ogg Vorbis, Opus, MP3, AIFF or SPHERE, and averages the channels. Thread-safe. Throws, naming the
/// source, if it cannot be read, is truncated or holds a non-finite sample. Audio with no samples is not an error.
Audio ReadAudio(const AudioSource& source);

/// The same a part at a time.
class AudioStream {
 public:
  explicit AudioStream(const AudioSource& source);
  AudioStream(AudioStream&& other) noexcept;
  AudioStream& operator=(AudioStream&& other) noexcept;
  ~AudioStream();

  int SampleRate() const;
  /// Appends `count` samples, or all that are left, in which case it gives false.
  bool Append(int64_t count, std::vector<float>& samples);

 private:
  class Decoder;

  std::string name_;
  std::unique_ptr<Decoder> decoder_;
};

}  // namespace senone
