#include "src/decoding/transcribe-corpus.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "src/corpus/utterance-audio.h"
#include "src/decoding/greedy-decoder.h"

namespace senone {
namespace {

/// Recordings are read in groups of about this many frames, or of one for each thread if that is more.
constexpr int64_t kGroupFrames = 8 * GreedyDecoder::kBatchRows;

struct Pending {
  size_t utterance;
  FeatureMatrix features;
};

/// In the utterances' order, so that batches do not depend on which thread finished first.
std::vector<Pending> ComputeFeatures(const Model& model, const Corpus& corpus, std::span<const size_t> utterances,
                                     SkipLog& skips) {
  std::vector<Pending> pending;
  std::mutex mutex;
  const auto skip = [&](size_t utterance, const std::string& reason) {
    skips.Skip(corpus.utterances[utterance].key, reason);
  };
  const auto compute = [&](size_t utterance, const Audio& audio) {
    FeatureMatrix features = model.front_end.Compute(audio);
    if (model.network.OutputFrames(features.rows) == 0) {
      return skip(utterance, fmt::format("its {:.3f} s are too short for the network", audio.Seconds()));
    }
    model.front_end.Normalize(features.values);
    const std::scoped_lock lock(mutex);
    pending.push_back({utterance, std::move(features)});
  };
  ForEachUtteranceAudio(corpus, utterances, compute, skip);
  std::ranges::sort(pending, {}, &Pending::utterance);
  return pending;
}

}  // namespace

std::vector<std::optional<std::string>> TranscribeCorpus(Model& model, const Corpus& corpus, SkipLog& skips) {
  std::vector<std::vector<size_t>> by_recording(corpus.recordings.size());
  for (size_t i = 0; i < corpus.utterances.size(); ++i) by_recording[corpus.utterances[i].recording].push_back(i);

  std::vector<std::optional<std::string>> transcripts(corpus.utterances.size());
  GreedyDecoder decoder(model);
  Batch batch(model.network, nullptr, model.parameters.device());
  const int64_t threads = Device::Cpu().properties().processors;
  int64_t group_size = threads;
  for (auto next = by_recording.begin(); next != by_recording.end();) {
    std::vector<size_t> utterances;
    for (int64_t i = 0; i < group_size && next != by_recording.end(); ++i, ++next)
      utterances.insert(utterances.end(), next->begin(), next->end());
    const std::vector<Pending> pending = ComputeFeatures(model, corpus, utterances, skips);

    std::vector<int64_t> frames;
    int64_t group_frames = 1;
    for (const Pending& item : pending) group_frames += frames.emplace_back(item.features.rows);
    group_size = std::clamp(group_size * kGroupFrames / group_frames, threads, 4 * group_size);

    for (const auto [first, count] : CutIntoBatches(model.network, frames, GreedyDecoder::kBatchRows)) {
      batch.Arrange(std::span(frames).subspan(first, count));
      for (size_t i = 0; i < count; ++i)
        std::ranges::copy(pending[first + i].features.values, batch.Features(i).begin());
      std::vector<std::string> words = decoder.Decode(batch);
      for (size_t i = 0; i < count; ++i) transcripts[pending[first + i].utterance] = std::move(words[i]);
    }
  }
  return transcripts;
}

}  // namespace senone
