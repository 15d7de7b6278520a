#include "src/training/dealer.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "nnet/network-file.h"

namespace senone {
namespace {

TEST(Dealer, GivesEachUtteranceToOneRankAndEachRankAsMuch) {
  const Network network = NetworkFile{"net", R"(layers = [{type="affine"}])"}.Build(3, 2);
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    Draws batch(1 + random() % 60);
    int64_t total = 0;
    for (size_t i = 0; i < batch.size(); ++i) {
      total += batch[i].features.frames = 100 + static_cast<int64_t>(random() % 1400);
      batch[i].labels = {0, 1 + trial % 9 * static_cast<int>(i % 3)};
      batch[i].augmentation_seed = i;
    }
    const int ranks = 1 + trial % 8;
    std::vector<int> uses(batch.size());
    std::vector<int64_t> loads;
    double weights = 0;
    uint32_t parts = 0;
    for (int rank = 0; rank < ranks; ++rank) {
      const Hand hand = Dealer{network, total, total / (1 + trial % 11), rank, ranks}.Deal(batch);
      ASSERT_FALSE(hand.parts.empty());
      EXPECT_EQ(hand.share.parts_before, parts);
      weights += hand.share.weight;
      if (hand.share.weight == 0) continue;
      for (const Draws& part : hand.parts) {
        ++parts;
        int64_t& load = loads.emplace_back();
        for (const Draw& draw : part) {
          ++uses[draw.augmentation_seed];
          load += draw.features.frames;
        }
      }
    }
    EXPECT_THAT(uses, testing::Each(1));
    EXPECT_NEAR(weights, 1, 1e-6);
    EXPECT_LT(std::ranges::max(loads) - std::ranges::min(loads), 1500);
    // The last to be dealt are the short ones.
    if (batch.size() >= 8 * loads.size()) {
      EXPECT_LT(std::ranges::max(loads), 1.06 * static_cast<double>(total) / static_cast<double>(loads.size()));
    }
  }
}

}  // namespace
}  // namespace senone
