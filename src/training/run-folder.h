#pragma once

#include <filesystem>
#include <optional>

#include "src/io/folder-lock.h"
#include "src/training/checkpoint.h"
#include "src/training/run-identity.h"

namespace senone {

/// The folder OUT, which one run at a time may use, and what earlier runs left in it.
class RunFolder {
 public:
  /// Throws if another run has the folder, or left a checkpoint with other options. The request must outlive it.
  explicit RunFolder(const TrainingRequest& request);

  /// Whether, by the options alone, this may be the run that left the checkpoint or the model.
  bool MayBeEarlierRun() const;
  /// Whether that run wrote the model, and no checkpoint is waiting.
  bool HasFinished(const RunIdentity& identity) const;
  /// The checkpoint, if there is one, which only the first call gives. Throws if it is another run's.
  std::optional<Checkpoint> TakeCheckpoint(const RunIdentity& identity);

  std::filesystem::path CheckpointPath() const { return request_.out / Checkpoint::kFileName; }
  /// Removes the checkpoint afterwards.
  void SaveModel(const Model& model, const RunIdentity& identity) const;

 private:
  void CheckIsOwn(const RunIdentity& identity) const;

  const TrainingRequest& request_;
  FolderLock lock_;
  std::optional<Checkpoint> checkpoint_;
  /// Of the run that wrote the model.
  std::optional<std::string> finished_identity_;
};

}  // namespace senone
