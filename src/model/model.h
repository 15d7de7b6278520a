#pragma once

#include <filesystem>
#include <optional>

#include "nnet/network-file.h"
#include "nnet/parameters.h"
#include "src/model/front-end.h"
#include "src/tokens/token-set.h"

namespace senone {

enum class Task : uint8_t { kAsr, kSpeaker };

/// A whole recogniser or speaker model, with its weights on a device. docs/models.md describes its file.
struct Model {
  static constexpr const char* kFileName = "model.safetensors";

  /// The weights start at zero. Throws as BuildModelNetwork does.
  Model(FrontEnd features, std::optional<TokenSet> token_set, NetworkFile file, Device& device, ElementType precision);

  /// `path` is a model file, or a folder that has one under kFileName. Throws if it is not for `task`.
  static Model Load(const std::filesystem::path& path, std::optional<Task> task, Device& device, ElementType precision);
  void Save(const std::filesystem::path& path) const;
  /// Saves under kFileName. A model that is there already gets another name.
  void SaveInFolder(const std::filesystem::path& folder) const;

  Task task() const { return tokens ? Task::kAsr : Task::kSpeaker; }
  const TokenSet& Tokens() const;
  /// A speaker model's network as far as the layer named "embedding", or all of it.
  Network EmbeddingNetwork() const;

  FrontEnd front_end;
  /// A recogniser's.
  std::optional<TokenSet> tokens;
  NetworkFile network_file;
  Network network;
  Parameters parameters;
};

/// Throws unless the network gives a score for each token at each frame or, with no tokens, an embedding.
Network BuildModelNetwork(const NetworkFile& file, const FrontEnd& front_end, std::optional<int64_t> tokens);

}  // namespace senone
