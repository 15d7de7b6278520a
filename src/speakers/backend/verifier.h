#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "src/io/text-table.h"
#include "src/speakers/backend/back-end.h"
#include "src/speakers/backend/embeddings.h"
#include "src/speakers/backend/pair-list.h"

namespace senone {

struct VerifySettings {
  std::string trials;
  /// Without it, a score is a cosine.
  std::optional<BackEndFiles> back_end;
  /// A spk2utt file. With it, a trial's first key is a speaker.
  std::optional<std::string> enrolments;
  /// The specifier of other speakers' embeddings, for adaptive score normalisation.
  std::optional<std::string> cohort;
  int64_t cohort_top = 300;
};

/// Scores a list of trials.
class Verifier {
 public:
  /// Reads and checks every file, so that a mistake shows before any embedding is computed.
  explicit Verifier(const VerifySettings& settings);

  const PairList& Trials() const { return trials_; }

  /// Where in `keys` are those that the trials and their enrolments use, in rising order. Throws, with the file and the
  /// line, if one is absent. `source` stands for `keys` in that message.
  std::vector<int32_t> FindUsedKeys(std::span<const std::string> keys, std::string_view source) const;

  /// A score for each trial. Throws as FindUsedKeys does.
  std::vector<double> Score(Device& device, const Embeddings& embeddings) const;

 private:
  PairList trials_;
  std::optional<TextTable> spk2utt_;
  std::optional<BackEnd> back_end_;
  std::optional<Embeddings> cohort_;
  int64_t cohort_top_;
};

}  // namespace senone
