#pragma once

#include <cstdint>
#include <optional>

#include "src/io/text-table.h"
#include "src/speakers/backend/back-end.h"
#include "src/speakers/backend/embeddings.h"

namespace senone {

struct BackEndSettings {
  static constexpr int64_t kUsualLdaDim = 200;

  /// 0 for no LDA. By default the usual one, or as many as the embeddings and the speakers allow.
  std::optional<int64_t> lda_dim;
  int iterations = 10;
};

/// Learns the centring, the LDA and the PLDA, and says what it chose on standard error.
BackEnd TrainBackEnd(Device& device, const Embeddings& embeddings, const TextTable& utt2spk,
                     const BackEndSettings& settings);

}  // namespace senone
