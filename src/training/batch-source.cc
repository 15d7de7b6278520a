#include "src/training/batch-source.h"

#include <algorithm>
#include <array>
#include <random>

#include "cudamatrix/cpu/random-bits.h"
#include "cudamatrix/scalar-math.h"

namespace senone {
namespace {

/// An epoch is cut into batches this many draws at a time.
constexpr size_t kDrawsAtOnce = 16384;

}  // namespace

Draws Epoch::operator[](size_t step) const { return DrawsBetween(starts_[step], starts_[step + 1]); }

Draws Epoch::DrawsBetween(size_t begin, size_t end) const {
  Draws draws;
  draws.reserve(end - begin);
  for (size_t i = begin; i < end; ++i)
    draws.push_back(source_->MakeDraw(order_[i], order_[i] < augmented_, SplitMix(key_, i)));
  return draws;
}

BatchSource::BatchSource(const Network& network, const FrontEnd& front_end, const ExampleStore& store,
                         const Examples& examples, const BatchSizes& sizes)
    : network_(network),
      front_end_(front_end),
      store_(store),
      examples_(examples.all),
      sizes_(sizes),
      fewest_frames_(network.FewestFrames()) {}

// A batch has no padded frames, so there is no need to sort by length, and each batch is a fair sample of the corpus.
Epoch BatchSource::Shuffled(uint32_t seed, int epoch) const {
  std::seed_seq seeds{seed, static_cast<uint32_t>(epoch)};
  std::mt19937_64 random(seeds);
  Epoch result;
  result.source_ = this;
  result.key_ = random();
  result.augmented_ =
      epoch < sizes_.phase_in_epochs ? examples_.size() * epoch / sizes_.phase_in_epochs : examples_.size();
  std::vector<uint32_t>& order = result.order_;
  order.reserve(examples_.size());
  for (uint32_t index = 0; index < examples_.size(); ++index) {
    // Rounding at random gives every second of speech the same chance.
    const size_t chunks = sizes_.chunk ? (examples_[index].frames + random() % *sizes_.chunk) / *sizes_.chunk : 1;
    order.insert(order.end(), std::max<size_t>(chunks, 1), index);
  }
  std::ranges::shuffle(order, random);

  const size_t blocks = CeilDiv(order.size(), kDrawsAtOnce);
  for (size_t block = 1; block <= blocks; ++block) {
    const size_t begin = result.starts_.back();
    const Draws draws = result.DrawsBetween(begin, order.size() * block / blocks);
    for (const auto [first, count] : CutIntoBatches(network_, FramesOf(draws), sizes_.batch))
      result.starts_.push_back(begin + first + count);
  }
  return result;
}

Draw BatchSource::MakeDraw(uint32_t index, bool augmented, uint64_t random) const {
  const Example& example = examples_[index];
  const Versions& versions = store_.versions;
  const int version = augmented ? versions.Choose(example, SplitMix(random, 0)) : 0;
  Draw draw{&example, example.Trimmed(versions.PlaceOf(example, version)), example.labels, random,
            example.deferred && version > 0};
  if (!sizes_.chunk) return draw;
  const int64_t frames = std::min(draw.features.frames, *sizes_.chunk);
  const uint64_t first = SplitMix(random, 1) % (draw.features.frames - frames + 1);
  draw.features = draw.features.Range(static_cast<int64_t>(first), frames);
  draw.labels = {example.labels.offset + versions.SpeedOf(version), 1};
  return draw;
}

std::vector<Draws> BatchSource::InOrder(int64_t rows) const {
  Draws all;
  for (const Example& example : examples_) all.push_back({&example, example.AsRecorded(), example.labels});
  std::vector<Draws> batches;
  for (const auto [first, count] : CutIntoBatches(network_, FramesOf(all), rows)) {
    const auto part = std::span(all).subspan(first, count);
    batches.emplace_back(part.begin(), part.end());
  }
  return batches;
}

BatchShape BatchSource::LargestInOrder(int64_t rows) const {
  BatchShape largest;
  for (const Draws& batch : InOrder(rows)) largest = largest.Union(ShapeOf(batch));
  return largest;
}

std::vector<int64_t> BatchSource::FramesOf(const Draws& draws) const {
  std::vector<int64_t> frames;
  for (const Draw& draw : draws) frames.push_back(std::max(draw.features.frames, fewest_frames_));
  return frames;
}

BatchShape BatchSource::ShapeOf(const Draws& draws) const {
  // Only the number of labels counts, so they stay on the disk.
  int64_t most_labels = 0;
  for (const Draw& draw : draws) most_labels = std::max<int64_t>(most_labels, draw.labels.count);
  const std::vector<int32_t> longest(most_labels);
  return ShapeOfBatch(network_, FramesOf(draws), std::array{Labels(longest)});
}

void BatchSource::Fill(const Draws& draws, const SpecAugmentOptions* augmentation, Batch& batch) const {
  std::vector<std::vector<int32_t>> labels;
  for (const Draw& draw : draws) {
    labels.push_back(store_.labels.Read(draw.labels));
    if (draw.deferred) store_.augmenter.value().WaitFor(draw.example - examples_.data() + 1);
  }
  batch.Arrange(FramesOf(draws), std::vector<Labels>(labels.begin(), labels.end()));
  const int64_t dim = front_end_.Dim();
  for (size_t i = 0; i < draws.size(); ++i) {
    const int64_t frames = draws[i].features.frames;
    const std::span<float> features = batch.Features(i).first(frames * dim);
    store_.features.Read(draws[i].features, features);
    front_end_.Normalize(features);
    if (augmentation != nullptr) SpecAugment(*augmentation, draws[i].augmentation_seed, features.data(), frames, dim);
    RepeatToFill(batch.Features(i), features.size());
  }
}

}  // namespace senone
