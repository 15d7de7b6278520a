#include "src/training/feature-store.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "cudamatrix/element-type.h"

namespace senone {
namespace {

// 16 bits cover -32 to 32. A log filterbank runs from -16 to about 10, and may have lost a mean from that range.
constexpr float kLowest = -32;
constexpr float kStepsPerUnit = 1024;

}  // namespace

void FeatureStore::Write(const Entry& entry, FeatureMatrix features) {
  const size_t given = features.values.size();
  features.values.resize(entry.frames * dim_);
  RepeatToFill(features.values, given);
  if (coding_ == Coding::kFloat) return file_.Write<float>(entry.offset * dim_, features.values);
  std::vector<uint16_t> codes(features.values.size());
  std::ranges::transform(features.values, codes.begin(), [bf16 = coding_ == Coding::kBf16](float value) {
    if (bf16) return Bf16(value).bits;
    return static_cast<uint16_t>(std::min(65535.0F, std::max(0.0F, (value - kLowest) * kStepsPerUnit + 0.5F)));
  });
  file_.Write<uint16_t>(entry.offset * dim_, codes);
}

void FeatureStore::Read(const Entry& entry, std::span<float> values) const {
  if (coding_ == Coding::kFloat) return file_.Read(entry.offset * dim_, values);
  std::vector<uint16_t> codes(values.size());
  file_.Read<uint16_t>(entry.offset * dim_, codes);
  std::ranges::transform(codes, values.begin(), [bf16 = coding_ == Coding::kBf16](uint16_t code) {
    return bf16 ? static_cast<float>(std::bit_cast<Bf16>(code)) : kLowest + static_cast<float>(code) / kStepsPerUnit;
  });
}

}  // namespace senone
