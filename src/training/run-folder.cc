#include "src/training/run-folder.h"

#include <fmt/core.h>

#include <utility>

#include "cudamatrix/error.h"
#include "src/io/atomic-file.h"
#include "src/io/free-name.h"

namespace senone {
namespace {

constexpr const char* kIdentityKey = "run";
constexpr const char* kRestartAdvice = "give --restart, which sets it aside and starts again, or another OUT";

std::optional<std::string> IdentityOfModel(const std::filesystem::path& path) {
  if (!is_regular_file(path)) return std::nullopt;
  try {
    const Safetensors file(path);
    if (file.metadata().contains(kIdentityKey)) return file.metadata().at(kIdentityKey);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): whatever else it is, it will be kept as an earlier model.
  }
  return std::nullopt;
}

}  // namespace

RunFolder::RunFolder(const TrainingRequest& request) : request_(request), lock_(request.out) {
  for (const char* name :
       {Checkpoint::kFileName, Model::kFileName, Model::kStagedFileName, "report.html", "metrics.jsonl"})
    RemoveUnfinishedWrites(request.out / name);
  if (!request.restart) finished_identity_ = IdentityOfModel(request.out / Model::kFileName);
  if (!exists(CheckpointPath())) return;
  if (request.restart) {
    const std::filesystem::path kept = FreeNameBeside(CheckpointPath(), "unfinished");
    std::filesystem::rename(CheckpointPath(), kept);
    fmt::print(stderr, "kept the folder's checkpoint as {}\n", kept.string());
    return;
  }
  try {
    checkpoint_.emplace(CheckpointPath());
  } catch (const Error& error) {
    throw Error(fmt::format("{}; {}", error.what(), kRestartAdvice));
  }
  // That run was killed between writing its model and removing this, and has no longer the model to start from.
  if (request.StartsFromModelInOut() && checkpoint_->identity() == finished_identity_) {
    checkpoint_.reset();
    std::filesystem::remove(CheckpointPath());
  }
  CheckIsOwn(RunIdentity(request));
}

void RunFolder::CheckIsOwn(const RunIdentity& identity) const {
  const std::string differences = checkpoint_ ? identity.DifferencesFrom(checkpoint_->identity()) : "";
  if (differences.empty()) return;
  throw Error(fmt::format("{} holds the checkpoint of another run: {}. Resume that with its own command, or {}",
                          request_.out.string(), differences, kRestartAdvice));
}

bool RunFolder::MayBeEarlierRun() const { return checkpoint_ || HasFinished(RunIdentity(request_)); }

bool RunFolder::HasFinished(const RunIdentity& identity) const {
  return !checkpoint_ && finished_identity_ && identity.DifferencesFrom(*finished_identity_).empty();
}

std::optional<Checkpoint> RunFolder::TakeCheckpoint(const RunIdentity& identity) {
  CheckIsOwn(identity);
  return std::exchange(checkpoint_, std::nullopt);
}

void RunFolder::SaveModel(const Model& model, const RunIdentity& identity) const {
  model.SaveInFolder(request_.out, {{kIdentityKey, identity.ToJson()}});
  std::filesystem::remove(CheckpointPath());
}

}  // namespace senone
