#include "src/inference/model-input.h"

#include <cstdio>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/corpus/read-corpus.h"

namespace senone {

Corpus ReadModelInput(const FrontEnd& front_end, std::span<const std::string> paths, int16_t channel) {
  Corpus corpus =
      ReadCorpusOrAudioFiles(paths, {front_end.stored_dim ? InputKind::kFeatures : InputKind::kAudio, channel});
  if (front_end.stored_dim && !corpus.stored) {
    throw Error(
        fmt::format("{}: the model was trained on stored features of {} columns, so it needs a data directory "
                    "with feats.scp, not audio",
                    paths.front(), *front_end.stored_dim));
  }
  if (!front_end.stored_dim && corpus.stored) {
    throw Error(fmt::format("{}: the model was trained on audio, so it needs wav.scp, not feats.scp", paths.front()));
  }
  if (corpus.stored && front_end.speech_only && !corpus.stored->speech)
    fmt::print(stderr, "warning: {} has no vad.scp, as the training data had, so every frame is used\n", paths.front());
  return corpus;
}

StoredFeatureOptions StoredOptionsFor(const FrontEnd& front_end, std::optional<double> piece_seconds) {
  StoredFeatureOptions options{front_end.Dim(), front_end.speech_only};
  if (piece_seconds) options.piece_frames = front_end.FramesIn(*piece_seconds);
  return options;
}

}  // namespace senone
