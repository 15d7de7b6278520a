#pragma once

#include <cstdint>
#include <string>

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

}  // namespace senone
