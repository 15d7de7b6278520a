#include "src/training/checkpoint.h"

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/io/error-label.h"
#include "src/training/digest.h"

namespace senone {
namespace {

constexpr const char* kFormat = "1";

/// Counts and places are among them, which nothing else checks.
std::string DigestOfBytes(const TrainingState& state) {
  Digest digest;
  for (const auto& [name, view] : state.bytes) digest.Add<char>(CopyToHost(view));
  return std::to_string(digest.value());
}

}  // namespace

void Checkpoint::Write(const std::filesystem::path& path, const std::string& identity, const std::string& history,
                       const TrainingState& state) {
  std::map<std::string, TensorToWrite> tensors;
  for (const auto& [name, view] : state.numbers)
    tensors[name] = {{view.rows(), view.cols()}, [view] { return CopyToHost(view); }};
  // The mark sorts them last, where their sizes put no float out of line.
  for (const auto& [name, view] : state.bytes)
    tensors["~" + name] = {{view.rows() * view.cols()}, {}, [view] { return CopyToHost(view); }};
  WriteSafetensors(
      path,
      {{"senone_checkpoint", kFormat}, {"run", identity}, {"history", history}, {"bytes_crc32", DigestOfBytes(state)}},
      tensors);
}

Checkpoint::Checkpoint(const std::filesystem::path& path) : label_(path.string()), file_(path) {
  const auto metadata = [&](const char* key) {
    const auto found = file_.metadata().find(key);
    if (found == file_.metadata().end())
      throw Error(fmt::format("{}: it is not a Senone checkpoint: its metadata has no '{}'", label_, key));
    return found->second;
  };
  if (const std::string format = metadata("senone_checkpoint"); format != kFormat)
    throw Error(fmt::format("{}: its format is version {}, and this release reads {}", label_, format, kFormat));
  identity_ = metadata("run");
  history_ = metadata("history");
  digest_of_bytes_ = metadata("bytes_crc32");
}

void Checkpoint::ReadInto(const TrainingState& state) {
  WithErrorLabel(label_, [&] {
    for (const auto& [name, view] : state.numbers) CopyFromHost(file_.Read(name, {view.rows(), view.cols()}), view);
    for (const auto& [name, view] : state.bytes)
      CopyFromHost(file_.ReadBytes("~" + name, view.rows() * view.cols()), view);
    if (!state.bytes.empty() && DigestOfBytes(state) != digest_of_bytes_) throw Error("it is damaged");
  });
}

}  // namespace senone
