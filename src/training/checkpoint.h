#pragma once

#include <filesystem>
#include <string>

#include "nnet/training-state.h"
#include "src/model/safetensors.h"

namespace senone {

/// A file from which a run goes on. docs/long-runs.md describes it. Errors name the file.
class Checkpoint {
 public:
  static constexpr const char* kFileName = "checkpoint.safetensors";

  /// Atomic and durable. `identity` is from RunIdentity, and `history` from RunHistory.
  static void Write(const std::filesystem::path& path, const std::string& identity, const std::string& history,
                    const TrainingState& state);

  explicit Checkpoint(const std::filesystem::path& path);

  const std::string& identity() const { return identity_; }
  const std::string& history() const { return history_; }
  /// `state` has all of the file's bytes, or none.
  void ReadInto(const TrainingState& state);

 private:
  std::string label_;
  Safetensors file_;
  std::string identity_;
  std::string history_;
  std::string digest_of_bytes_;
};

}  // namespace senone
