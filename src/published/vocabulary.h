#pragma once

#include <filesystem>
#include <optional>

#include "src/published/encoder-config.h"
#include "src/published/model-files.h"
#include "src/tokens/token-set.h"

namespace senone {

struct PublishedVocabulary {
  /// In the published order, except that the blank has changed places with the first.
  TokenSet tokens;
  int published_blank;
};

/// Nothing if the model has no `vocab.json`.
std::optional<PublishedVocabulary> ReadVocabulary(const FindFile& find, const EncoderConfig& config);
/// The files of a tokenizer that decodes as `tokens` does, with the same ids. Throws if there is none.
void WriteVocabulary(const TokenSet& tokens, const std::filesystem::path& folder);

}  // namespace senone
