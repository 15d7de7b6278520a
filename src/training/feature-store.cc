#include "src/training/feature-store.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <vector>

#include "cudamatrix/element-type.h"
#include "cudamatrix/error.h"

namespace senone {
namespace {

// 16 bits cover -32 to 32. A log filterbank runs from -16 to about 10, and may have lost a mean from that range.
constexpr float kLowest = -32;
constexpr float kStepsPerUnit = 1024;

}  // namespace

bool FeatureStore::ShareInMachine(const Ranks& ranks) {
  const auto [rank, count] = ranks.in_machine();
  if (count == 1) return false;
  std::string failure;
  for (const std::string& address : ranks.GatherInMachine(file_.Address())) {
    try {
      shared_.emplace_back(file_, address);
    } catch (const Error& error) {
      failure = error.what();
    }
  }
  if (failure = std::ranges::max(ranks.GatherInMachine(failure)); !failure.empty()) {
    fmt::print(stderr, "warning: each rank computes all features: {}\n", failure);
    shared_.clear();
    return false;
  }
  frames_of_each_ = kMostFrames / count;
  first_frame_ = rank * frames_of_each_;
  return true;
}

void FeatureStore::Write(const Entry& entry, FeatureMatrix features) {
  const size_t given = features.values.size();
  features.values.resize(entry.frames * dim_);
  RepeatToFill(features.values, given);
  const int64_t offset = (entry.offset - first_frame_) * dim_;
  if (coding_ == Coding::kFloat) return file_.Write<float>(offset, features.values);
  std::vector<uint16_t> codes(features.values.size());
  std::ranges::transform(features.values, codes.begin(), [bf16 = coding_ == Coding::kBf16](float value) {
    if (bf16) return Bf16(value).bits;
    return static_cast<uint16_t>(std::min(65535.0F, std::max(0.0F, (value - kLowest) * kStepsPerUnit + 0.5F)));
  });
  file_.Write<uint16_t>(offset, codes);
}

void FeatureStore::Read(const Entry& entry, std::span<float> values) const {
  const ScratchFile& file = shared_.empty() ? file_ : shared_[entry.offset / frames_of_each_];
  const int64_t offset = entry.offset % frames_of_each_ * dim_;
  if (coding_ == Coding::kFloat) return file.Read(offset, values);
  std::vector<uint16_t> codes(values.size());
  file.Read<uint16_t>(offset, codes);
  std::ranges::transform(codes, values.begin(), [bf16 = coding_ == Coding::kBf16](uint16_t code) {
    return bf16 ? static_cast<float>(std::bit_cast<Bf16>(code)) : kLowest + static_cast<float>(code) / kStepsPerUnit;
  });
}

}  // namespace senone
