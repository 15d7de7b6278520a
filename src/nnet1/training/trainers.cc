#include "src/nnet1/training/trainers.h"

#include <fmt/core.h>

#include <algorithm>

#include "src/io/kaldi-log.h"

namespace senone {
namespace {

constexpr int kMostStreams = 65536;

void CheckCount(const char* option, int value, int most) {
  if (value < 1 || value > most) throw Error(fmt::format("--{} is {}, but must be from 1 to {}", option, value, most));
}

/// An utterance that outlasts the source's next call, and how much of it has been used.
struct Sequence {
  Sequence() = default;
  explicit Sequence(const TransformedUtterance& utterance) : labels(utterance.labels), rows(utterance.features.rows()) {
    features = CuMatrix<float>(*utterance.features.device(), rows, utterance.features.cols(), Contents::kUndefined);
    Copy(utterance.features, features);
  }

  int64_t Left() const { return rows - used; }

  CuMatrix<float> features;
  FrameLabels labels;
  int64_t rows = 0;
  int64_t used = 0;
};

/// A step on up to `frames` of each sequence. Kaldi pads them all to that length, and its penalties count the padding.
/// One that has run out keeps its place with a frame of no weight.
void StepOn(std::span<Sequence> sequences, int64_t frames, TableEpoch& epoch) {
  std::vector<int64_t> lengths;
  std::vector<std::vector<int32_t>> labels;
  for (const Sequence& sequence : sequences) {
    lengths.push_back(std::clamp<int64_t>(sequence.Left(), 1, frames));
    std::vector<int32_t>& own = labels.emplace_back(1, sequence.Left() > 0 ? static_cast<int32_t>(frames) : 0);
    if (sequence.Left() > 0) {
      std::ranges::copy(sequence.labels.Words(sequence.used, lengths.back()), std::back_inserter(own));
    } else {
      FrameObjective::AppendFrame(0, {}, own);
    }
  }
  epoch.Load(lengths, labels);
  for (size_t i = 0; i < sequences.size(); ++i) {
    Sequence& sequence = sequences[i];
    if (sequence.Left() == 0) {
      SetZero(epoch.Features(i));
      continue;
    }
    Copy(sequence.features.RowRange(sequence.used, lengths[i]), epoch.Features(i));
    sequence.used += lengths[i];
  }
  epoch.Step();
}

}  // namespace

void TrainOnShuffledFrames(const EpochRequest& request, ShufflerOptions options, Device& device,
                           ElementType precision) {
  const char* remark = options.shuffle ? ", RANDOMIZED" : ", NOT-RANDOMIZED";
  options.shuffle &= request.Trains();
  TableEpoch epoch(request, {}, device, precision);
  LogErrorsAtOnce([&] {
    options.seed ^= static_cast<int>(epoch.Seed());
    FrameShuffler shuffler(epoch.source(), options);
    std::vector<int32_t> labels;
    while (const int64_t frames = shuffler.Next()) {
      labels.assign(1, static_cast<int32_t>(frames));
      shuffler.AppendLabels(labels);
      epoch.Load({&frames, 1}, {&labels, 1});
      shuffler.CopyFeaturesTo(epoch.Features(0));
      epoch.Step();
    }
    epoch.Finish(remark);
  });
}

void TrainOnWholeUtterances(const EpochRequest& request, std::optional<LengthGroupLimits> groups, Device& device,
                            ElementType precision) {
  if (groups) CheckCount("num-streams", groups->utterances, kMostStreams);
  TableEpoch epoch(request, {.groups = groups}, device, precision);
  LogErrorsAtOnce([&] {
    std::vector<Sequence> batch;
    const auto step = [&] {
      StepOn(batch, std::ranges::max_element(batch, {}, &Sequence::rows)->rows, epoch);
      batch.clear();
    };
    while (const std::optional<TransformedUtterance> utterance = epoch.source().Next()) {
      batch.emplace_back(*utterance);
      if (!groups || utterance->ends_batch) step();
    }
    if (!batch.empty()) step();
    epoch.Finish();
  });
}

void TrainOnStreams(const EpochRequest& request, const StreamOptions& options, Device& device, ElementType precision) {
  CheckCount("num-streams", options.streams, kMostStreams);
  CheckCount("batch-size", options.frames, (1 << 30) / options.streams);
  TableEpoch epoch(request, {.streams = options.streams}, device, precision);
  LogErrorsAtOnce([&] {
    std::vector<Sequence> streams(options.streams);
    while (true) {
      for (int i = 0; i < options.streams; ++i) {
        if (streams[i].Left() > 0) continue;
        if (const std::optional<TransformedUtterance> utterance = epoch.source().Next()) {
          streams[i] = Sequence(*utterance);
          epoch.ResetStream(i);
        }
      }
      if (std::ranges::none_of(streams, &Sequence::Left)) break;
      StepOn(streams, options.frames, epoch);
    }
    epoch.Finish();
  });
}

}  // namespace senone
