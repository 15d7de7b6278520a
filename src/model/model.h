#pragma once

#include <filesystem>

#include "nnet/network-file.h"
#include "nnet/parameters.h"
#include "src/model/front-end.h"
#include "src/tokens/token-set.h"

namespace senone {

/// A whole recogniser, with its weights on a device. docs/models.md describes its file.
struct Model {
  static constexpr const char* kFileName = "model.safetensors";

  /// The weights start at zero. Throws unless the network gives a score for each token at each frame.
  Model(FrontEnd features, TokenSet token_set, NetworkFile file, Device& device, ElementType precision);

  /// `path` is a model file, or a folder that has one under kFileName.
  static Model Load(const std::filesystem::path& path, Device& device, ElementType precision);
  void Save(const std::filesystem::path& path) const;

  FrontEnd front_end;
  TokenSet tokens;
  NetworkFile network_file;
  Network network;
  Parameters parameters;
};

}  // namespace senone
