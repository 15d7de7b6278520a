#pragma once

#include "src/training/training-data.h"

namespace senone {

/// The initial model's tokens, if the request allows them and they cover the transcripts; else new ones that the
/// network in `file` has frames enough for. Says in `head` what it takes from the initial model's.
TokenSet ChooseTokens(const TrainingData& data, const NetworkFile& file, Head& head);

}  // namespace senone
