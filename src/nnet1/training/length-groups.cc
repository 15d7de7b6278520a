#include "src/nnet1/training/length-groups.h"

#include <algorithm>
#include <utility>

namespace senone {
namespace {

constexpr int64_t kBufferBytes = int64_t{1} << 30U;

int64_t BytesOf(const LabelledUtterance& utterance) {
  return 4 * (std::ssize(utterance.features.values) + std::ssize(utterance.labels.words)) +
         12 * utterance.features.rows;
}

}  // namespace

void LengthGroups::Refill() {
  if (bytes_ >= kBufferBytes / 2) return;
  while (!read_all_ && bytes_ < kBufferBytes) {
    LabelledUtterance utterance;
    read_all_ = !reader_.Next(utterance);
    if (read_all_) break;
    bytes_ += BytesOf(utterance);
    by_length_[utterance.features.rows].push_back(std::move(utterance));
  }
}

// A length's chance follows its share of the frames, so that short utterances are not left until the end.
int64_t LengthGroups::DrawLength() {
  const int64_t longest = by_length_.rbegin()->first;
  const auto tickets = [&](const auto& bin) { return CeilDiv(bin.first * std::ssize(bin.second), longest); };
  int64_t total = 0;
  for (const auto& bin : by_length_) total += tickets(bin);
  int64_t drawn = random_.Next() % std::max<int64_t>(total, 1);
  return std::ranges::find_if(by_length_, [&](const auto& bin) { return (drawn -= tickets(bin)) < 0; })->first;
}

bool LengthGroups::Next(LabelledUtterance& utterance) {
  Refill();
  if (by_length_.empty()) return false;
  if (taken_ == 0) wanted_length_ = DrawLength();
  auto bin = by_length_.lower_bound(wanted_length_);
  if (bin == by_length_.end()) --bin;
  utterance = std::move(bin->second.front());
  bytes_ -= BytesOf(utterance);
  bin->second.pop_front();
  if (bin->second.empty()) by_length_.erase(bin);

  longest_ = std::max(longest_, utterance.features.rows);
  ++taken_;
  utterance.ends_batch = taken_ == limits_.utterances || longest_ * (taken_ + 1) > limits_.frames;
  if (utterance.ends_batch) taken_ = longest_ = 0;
  return true;
}

}  // namespace senone
