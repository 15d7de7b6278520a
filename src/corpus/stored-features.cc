#include "src/corpus/stored-features.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/corpus/data-dir.h"
#include "src/tables/object-reader.h"

namespace senone {
namespace {

template <class Object>
Object ReadEntry(const Corpus& script, size_t index, ObjectReader& objects) {
  const Recording entry = script.RecordingOf(script[index]);
  const std::string& location = entry.source.value().location;
  try {
    Object object;
    objects.ReadAt(location, object);
    return object;
  } catch (const Error& error) {
    throw Error(fmt::format("{}:{}: key '{}' in '{}': {}", script.files.recordings, entry.line, entry.key, location,
                            error.what()));
  }
}

std::optional<std::string> FindFeatureFlaw(const std::string& table, std::string_view key,
                                           const FeatureMatrix& features, int64_t dim) {
  if (features.values.empty()) return fmt::format("{}: its matrix is empty", table);
  if (features.cols != dim)
    throw Error(fmt::format("{}: key '{}' has {} columns where {} are needed", table, key, features.cols, dim));
  const auto bad = std::ranges::find_if(features.values, [](float value) { return !std::isfinite(value); });
  if (bad == features.values.end()) return std::nullopt;
  return fmt::format("{}: its frame {} holds {}", table, (bad - features.values.begin()) / dim, *bad);
}

void GiveInPieces(size_t utterance, FeatureMatrix features, const std::vector<bool>& speech, int64_t piece_frames,
                  const FeatureCallback& on_features) {
  const int64_t pieces = (features.rows + piece_frames / 2) / piece_frames;
  if (pieces <= 1) return on_features(utterance, std::move(features), speech);
  const auto row_at = [&](int64_t row) { return features.values.begin() + row * features.cols; };
  for (int64_t piece = 0; piece < pieces; ++piece) {
    const int64_t begin = features.rows * piece / pieces;
    const int64_t end = features.rows * (piece + 1) / pieces;
    on_features(utterance, {end - begin, features.cols, {row_at(begin), row_at(end)}},
                {speech.begin() + begin, speech.begin() + end});
  }
}

}  // namespace

int64_t StoredFeatureDim(const Corpus& corpus) {
  ObjectReader objects;
  for (size_t index = 0; index < corpus.size(); ++index) {
    const auto features = ReadEntry<HostMatrix<float>>(corpus, index, objects);
    if (!features.values.empty()) return features.cols;
  }
  throw Error(fmt::format("{}: every matrix is empty", corpus.files.recordings));
}

void ForEachStoredUtterance(const Corpus& corpus, std::span<const size_t> utterances,
                            const StoredFeatureOptions& options, const FeatureCallback& on_features,
                            const FailureCallback& on_failure) {
  const FeatureScripts& scripts = corpus.stored.value();
  ObjectReader matrices;
  ObjectReader vectors;
  std::optional<Corpus> decisions;
  if (options.read_speech && scripts.speech) decisions = ReadScriptIndex(*scripts.speech);
  std::optional<int64_t> dim = options.dim;
  const auto read = [&](size_t utterance) {
    const std::string_view key = corpus[utterance].key;
    auto matrix = ReadEntry<HostMatrix<float>>(corpus, utterance, matrices);
    FeatureMatrix features{matrix.rows, matrix.cols, std::move(matrix.values)};
    if (!dim && !features.values.empty()) dim = features.cols;
    if (const auto flaw = FindFeatureFlaw(scripts.features, key, features, dim.value_or(0))) {
      on_failure(utterance, *flaw);
      return;
    }
    std::vector<bool> speech(features.rows, true);
    if (decisions) {
      const std::optional<size_t> entry = decisions->Find(key);
      const auto voiced = entry ? ReadEntry<std::vector<float>>(*decisions, *entry, vectors) : std::vector<float>();
      if (std::ssize(voiced) != features.rows) {
        on_failure(utterance, fmt::format("it has {} frames of features but {} in {}", features.rows, voiced.size(),
                                          scripts.speech->string()));
        return;
      }
      speech.assign(voiced.begin(), voiced.end());
    }
    const int64_t piece_frames = options.piece_frames.value_or(features.rows);
    GiveInPieces(utterance, std::move(features), speech, piece_frames, on_features);
  };
  for (const size_t utterance : utterances) {
    try {
      read(utterance);
    } catch (const Error& error) {
      if (!options.survive_damage) throw;
      on_failure(utterance, error.what());
    }
  }
}

}  // namespace senone
