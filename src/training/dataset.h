#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "src/training/example-maker.h"
#include "src/training/request.h"

namespace senone {

/// Parts of the data by name, each with a digest of it.
using DataFingerprint = std::vector<std::pair<std::string, uint32_t>>;

/// A corpus on its way to becoming examples.
struct Dataset {
  /// Throws if the corpus lacks the task's labels, or the `input` if that is given.
  Dataset(std::filesystem::path data, const TrainingRequest& request, std::optional<InputKind> input);
  Dataset(const Dataset&) = delete;
  Dataset& operator=(const Dataset&) = delete;

  /// Reads the speech and stores its features. Throws if that leaves no example.
  void Extract(const Extraction& extraction, const FrontEnd& front_end, FeatureStore& store);
  /// Throws if too many utterances were skipped.
  void FinishSkips() const;
  /// Once labelled. It does not depend on where the files are, or on the order of their lines. `role` begins each name.
  DataFingerprint Fingerprint(std::string_view role, const LabelStore& labels) const;

  std::filesystem::path path;
  Corpus corpus;
  SkipLog skips;
  Examples examples{&corpus};
  SpeechSummary speech;
};

}  // namespace senone
