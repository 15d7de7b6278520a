#pragma once

#include <optional>
#include <span>
#include <string>

#include "src/corpus/stored-features.h"
#include "src/model/front-end.h"

namespace senone {

/// Reads a data directory or audio files, in the form that a model with this front end takes. Throws if they lack it.
Corpus ReadModelInput(const FrontEnd& front_end, std::span<const std::string> paths,
                      int16_t channel = AudioSource::kMixed);

StoredFeatureOptions StoredOptionsFor(const FrontEnd& front_end, std::optional<double> piece_seconds);

}  // namespace senone
