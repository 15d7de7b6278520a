#pragma once

#include <cstdint>

#include "src/audio/seekable-bytes.h"

namespace senone {

/// Throws if an audio file has lost its end, which libsndfile passes over in silence. `file` is its bytes,
/// `stated_frames` the length that libsndfile reported on opening it, and `decoded_frames` the length that it gave.
void CheckNotTruncated(const SeekableBytes& file, int64_t stated_frames, int64_t decoded_frames, int sample_rate);

}  // namespace senone
