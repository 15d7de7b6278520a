#pragma once

#include <cstdint>
#include <vector>

#include "src/io/text-table.h"
#include "src/speakers/backend/embeddings.h"

namespace senone {

/// Rows of some Embeddings, grouped by speaker.
struct SpeakerGroups {
  /// The first speaker's, then the second's, and so on.
  std::vector<int32_t> rows;
  /// How many each speaker has.
  std::vector<int32_t> counts;
};

/// Warns of keys that only one side has, and leaves them out. Throws unless two speakers are left, and one of them has
/// two embeddings.
SpeakerGroups GroupBySpeaker(const Embeddings& embeddings, const TextTable& utt2spk);

}  // namespace senone
