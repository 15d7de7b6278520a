#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "src/io/text-table.h"
#include "src/speakers/backend/pair-list.h"

namespace senone {

/// Trials with their keys looked up.
struct TrialRows {
  struct Speaker {
    std::string key;
    /// Rows of the embeddings.
    std::vector<int32_t> utterances;
  };

  /// The rows of the embeddings that trials name directly, rising.
  std::vector<int32_t> utterances;
  /// The enrolled speakers that trials name.
  std::vector<Speaker> speakers;
  /// For each trial, a place in `speakers` if there are any, or else in `utterances`.
  std::vector<int32_t> enrolments;
  /// For each trial, a place in `utterances`.
  std::vector<int32_t> tests;
};

/// Throws unless each trial begins with a speaker to whom `spk2utt` gives an utterance.
void CheckEnrolled(const PairList& trials, const TextTable& spk2utt);

/// `keys` are those of the embeddings, which `source` names. `spk2utt` is null, or has passed CheckEnrolled.
TrialRows FindTrialRows(const PairList& trials, const TextTable* spk2utt, std::span<const std::string> keys,
                        std::string_view source);

}  // namespace senone
