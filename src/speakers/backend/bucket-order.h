#pragma once

#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace senone {

/// The places of a list's items, sorted by a small number that each has, and otherwise in their order.
class BucketOrder {
 public:
  /// Each of `buckets` is below `count`.
  BucketOrder(std::span<const int32_t> buckets, int64_t count) : starts_(count + 1), places_(buckets.size()) {
    for (const int32_t bucket : buckets) ++starts_[bucket];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (size_t place = buckets.size(); place-- > 0;) places_[--starts_[buckets[place]]] = place;
  }

  /// Of the items in `count` buckets from `first` on.
  std::span<size_t> Places(int64_t first, int64_t count = 1) {
    return {places_.data() + starts_[first], places_.data() + starts_[first + count]};
  }

 private:
  std::vector<size_t> starts_;
  std::vector<size_t> places_;
};

}  // namespace senone
