#pragma once

#include <filesystem>
#include <optional>

#include "src/training/augmenter.h"

namespace senone {

/// What examples refer to.
struct ExampleStore {
  ExampleStore(const std::filesystem::path& folder, FeatureStore::Coding coding, int64_t dim)
      : features(folder, coding, dim), labels(folder) {}

  FeatureStore features;
  LabelStore labels;
  /// Of the training examples.
  Versions versions;
  std::optional<Augmenter> augmenter;
};

}  // namespace senone
