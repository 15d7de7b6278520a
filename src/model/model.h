#pragma once

#include <filesystem>
#include <optional>
#include <variant>
#include <vector>

#include "nnet/network-file.h"
#include "nnet/parameters.h"
#include "src/model/front-end.h"
#include "src/model/safetensors.h"
#include "src/tokens/token-set.h"

namespace senone {

enum class Task : uint8_t { kAsr, kSpeaker, kHybrid, kEncoder };

struct SpeakerEmbedding {};
/// How many training frames each class had.
using ClassCounts = std::vector<int64_t>;
/// A vector for each frame, from a published encoder that has no output layer yet.
struct FrameEncoding {};
/// What a network's outputs stand for, in the order of Task.
using ModelOutputs = std::variant<TokenSet, SpeakerEmbedding, ClassCounts, FrameEncoding>;

/// A whole recogniser, speaker model, hybrid model or encoder, with its weights on a device. docs/models.md describes
/// its file.
struct Model {
  static constexpr const char* kFileName = "model.safetensors";
  /// Of a new model, until it is whole and the folder's earlier one has moved aside.
  static constexpr const char* kStagedFileName = "model-staged.safetensors";

  /// Throws as BuildModelNetwork does.
  Model(FrontEnd features, ModelOutputs meaning, NetworkFile file, Device& device, ElementType precision,
        WeightUse use = WeightUse::kAny);

  /// Whether `path` is a folder, or a plain file that begins as a model file does.
  static bool IsAt(const std::filesystem::path& path);
  /// Whether Senone wrote this safetensors file. Throws if it is damaged.
  static bool IsOwnFile(const std::filesystem::path& path);
  /// `path` is a model file, or a folder that has one under kFileName. Throws if it is not for `task`.
  static Model Load(const std::filesystem::path& path, std::optional<Task> task, Device& device, ElementType precision,
                    WeightUse use = WeightUse::kAny);
  /// `notes` are added to the metadata.
  void Save(const std::filesystem::path& path, const TensorMetadata& notes = {}) const;
  /// Saves under kFileName. A model that is there already gets another name.
  void SaveInFolder(const std::filesystem::path& folder, const TensorMetadata& notes = {}) const;

  Task task() const { return static_cast<Task>(outputs.index()); }
  const TokenSet& Tokens() const;
  /// A speaker model's network as far as the layer named "embedding", or all of it.
  Network EmbeddingNetwork() const;
  /// The network file of a recogniser that starts from this one. An encoder's gains an output layer.
  NetworkFile RecognizerNetworkFile() const;

  FrontEnd front_end;
  ModelOutputs outputs;
  NetworkFile network_file;
  Network network;
  Parameters parameters;
};

/// Throws unless the network gives a score for each class at each frame or, with no classes, an embedding.
Network BuildModelNetwork(const NetworkFile& file, const FrontEnd& front_end, std::optional<int64_t> classes);
/// Throws unless the network's outputs suit `outputs`.
Network BuildNetworkFor(const ModelOutputs& outputs, const NetworkFile& file, const FrontEnd& front_end);

/// Throws, saying what to do instead, if a command needs another kind of model.
void CheckTask(Task found, std::optional<Task> needed);

}  // namespace senone
