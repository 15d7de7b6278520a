#include "src/training/dealer.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace senone {
namespace {

/// The longest goes first, each to the part that has least. Within a part they keep their order.
std::vector<Draws> Balance(const Draws& batch, const std::vector<int64_t>& rows, int64_t count) {
  std::vector<size_t> longest_first(batch.size());
  std::iota(longest_first.begin(), longest_first.end(), 0);
  std::ranges::stable_sort(longest_first, std::greater(), [&](size_t i) { return rows[i]; });
  std::set<std::pair<int64_t, int64_t>> loads;
  for (int64_t part = 0; part < count; ++part) loads.emplace(0, part);
  std::vector<int64_t> part_of(batch.size());
  for (const size_t i : longest_first) {
    const auto [load, part] = loads.extract(loads.begin()).value();
    loads.emplace(load + rows[i], part_of[i] = part);
  }
  std::vector<Draws> parts(count);
  for (size_t i = 0; i < batch.size(); ++i) parts[part_of[i]].push_back(batch[i]);
  return parts;
}

double CountLabels(std::span<const Draws> parts) {
  int64_t labels = 0;
  for (const Draws& part : parts) {
    for (const Draw& draw : part) labels += draw.labels.count;
  }
  return static_cast<double>(labels);
}

}  // namespace

Hand Dealer::Deal(const Draws& batch) const {
  if (Fits() && ranks == 1) return {{batch}, {}};
  std::vector<int64_t> rows;
  for (const Draw& draw : batch) rows.push_back(RowsInBatch(network, draw.features.frames));
  const int64_t each = Fits() ? 1 : CeilDiv(std::reduce(rows.begin(), rows.end()), part_rows * ranks);
  const int64_t count = std::min(each * ranks, std::ssize(batch));
  const std::vector<Draws> all = Balance(batch, rows, count);

  const int64_t first = count * rank / ranks;
  const int64_t own_count = count * (rank + 1) / ranks - first;
  // With fewer utterances than ranks, a rank that has none repeats the next one's, for nothing.
  const auto own = std::span(all).subspan(first, std::max<int64_t>(own_count, 1));
  return {{own.begin(), own.end()},
          {.weight = own_count == 0 ? 0 : static_cast<float>(CountLabels(own) / CountLabels(all)),
           .parts_before = static_cast<uint32_t>(first),
           .parts_after = static_cast<uint32_t>(count - first - std::ssize(own))}};
}

}  // namespace senone
