#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "src/training/training-data.h"

namespace senone {

/// What makes a run the one that it is, as named values. It holds no path, device or count of ranks: a run may move.
class RunIdentity {
 public:
  /// With the options that bear on the model.
  explicit RunIdentity(const TrainingRequest& request);

  void AddData(const TrainingData& data, const Model& model);
  /// What the trainer chose, which another release may do otherwise, and the weights that --init gave.
  void AddChoices(const TrainingData& data, const TrainingSettings& settings, const Model& model, int64_t steps);

  std::string ToJson() const;
  /// How the values so far differ from those in `json`, in words. Empty if they do not.
  std::string DifferencesFrom(const std::string& json) const;

 private:
  template <class T>
  void Add(const std::string& name, const T& value);
  void AddDigest(const std::string& name, uint64_t digest);

  std::vector<std::pair<std::string, std::string>> values_;
};

}  // namespace senone
