#pragma once

#include <cmath>
#include <random>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "src/io/text-table.h"
#include "src/speakers/backend/embeddings.h"

namespace senone {

/// Gaussian speakers, far from the origin, whose variance in dimension d is 4 / (d + 1) times that of their utterances.
struct SyntheticSpeakers {
  SyntheticSpeakers(int seed, int speakers, int most_utterances, int dim) {
    std::mt19937 random(seed);
    std::normal_distribution<float> gaussian;
    embeddings.name = "synthetic";
    for (int speaker = 0; speaker < speakers; ++speaker) {
      std::vector<float> center(dim);
      for (int d = 0; d < dim; ++d) center[d] = 3 + gaussian(random) * std::sqrt(4.0F / (d + 1));
      spk2utt += fmt::format("s{:04}", speaker);
      std::vector<int32_t>& rows = rows_of_speaker.emplace_back();
      for (int left = speaker == 0 ? most_utterances : 1 + random() % most_utterances; left > 0; --left) {
        std::vector<float> embedding = center;
        for (float& value : embedding) value += gaussian(random);
        const std::string key = fmt::format("s{:04}-{:06}", speaker, embeddings.Count());
        rows.push_back(embeddings.Count());
        embeddings.Add(key, embedding);
        utt2spk += fmt::format("{} s{:04}\n", key, speaker);
        spk2utt += " " + key;
      }
      spk2utt += '\n';
    }
  }

  TextTable Utt2Spk() const { return {"utt2spk", utt2spk}; }

  /// Random pairs of utterances, or of an enrolled speaker and an utterance.
  std::string Trials(int count, bool enrolled) const {
    std::mt19937 random(count);
    std::string trials;
    for (int i = 0; i < count; ++i) {
      const std::string& first = embeddings.keys[random() % embeddings.Count()];
      trials += (enrolled ? first.substr(0, 5) : first) + " " + embeddings.keys[random() % embeddings.Count()] + "\n";
    }
    return trials;
  }

  Embeddings embeddings;
  std::vector<std::vector<int32_t>> rows_of_speaker;
  std::string utt2spk;
  std::string spk2utt;
};

}  // namespace senone
