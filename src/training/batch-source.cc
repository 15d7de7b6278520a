#include "src/training/batch-source.h"

#include <algorithm>
#include <random>

namespace senone {
namespace {

std::vector<int64_t> FramesOf(const Draws& draws) {
  std::vector<int64_t> frames;
  for (const Draw& draw : draws) frames.push_back(draw.version.frames);
  return frames;
}

std::vector<Labels> LabelsOf(const Draws& draws) {
  std::vector<Labels> labels;
  for (const Draw& draw : draws) labels.emplace_back(draw.example->labels);
  return labels;
}

}  // namespace

// A batch has no padded frames, so there is no need to sort by length, and each batch is a fair sample of the corpus.
std::vector<Draws> BatchSource::Shuffled(uint32_t seed, int epoch) const {
  std::seed_seq seeds{seed, static_cast<uint32_t>(epoch)};
  std::mt19937_64 random(seeds);
  Draws all;
  for (const Example& example : examples_)
    all.push_back({&example, example.versions[random() % example.versions.size()], random()});
  std::ranges::shuffle(all, random);
  return Cut(all);
}

std::vector<Draws> BatchSource::InOrder() const {
  Draws all;
  for (const Example& example : examples_) all.push_back({&example, example.versions.front(), 0});
  return Cut(all);
}

std::vector<Draws> BatchSource::Cut(const Draws& all) const {
  std::vector<Draws> batches;
  for (const auto [first, count] : CutIntoBatches(model_.network, FramesOf(all), batch_rows_)) {
    const auto part = std::span(all).subspan(first, count);
    batches.emplace_back(part.begin(), part.end());
  }
  return batches;
}

BatchShape BatchSource::ShapeOf(const Draws& draws) const {
  return ShapeOfBatch(model_.network, FramesOf(draws), LabelsOf(draws));
}

void BatchSource::Fill(const Draws& draws, const SpecAugmentOptions* augmentation, Batch& batch) const {
  batch.Arrange(FramesOf(draws), LabelsOf(draws));
  for (size_t i = 0; i < draws.size(); ++i) {
    const std::span<float> features = batch.Features(i);
    store_.Read(draws[i].version, features);
    model_.front_end.Normalize(features);
    if (augmentation == nullptr) continue;
    SpecAugment(*augmentation, draws[i].augmentation_seed, features.data(), draws[i].version.frames,
                model_.front_end.Dim());
  }
}

}  // namespace senone
