#include "src/speakers/backend/embeddings.h"

#include <sys/mman.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <utility>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/io/text.h"
#include "src/speakers/backend/key-index.h"
#include "src/tables/table-reader.h"

namespace senone {
namespace {

/// Growing, and the faults of small pages, would each take longer than the reading does.
void ReserveInHugePages(std::vector<float>& values, size_t count) {
  constexpr size_t kHugePage = size_t{2} << 20U;
  values.reserve(count);
  void* start = values.data();
  size_t bytes = values.capacity() * sizeof(float);
  if (std::align(kHugePage, kHugePage, start, bytes) != nullptr) madvise(start, bytes, MADV_HUGEPAGE);
}

}  // namespace

std::vector<double> Embeddings::Mean(std::span<const int32_t> rows) const {
  std::vector<double> mean(dim);
  for (const int32_t row : rows) std::ranges::transform(mean, Row(row), mean.begin(), std::plus());
  for (double& value : mean) value /= static_cast<double>(rows.size());
  return mean;
}

void Embeddings::Add(std::string key, std::span<const float> embedding) {
  if (embedding.empty()) throw Error(fmt::format("{}: '{}' has no values", name, key));
  if (keys.empty()) dim = std::ssize(embedding);
  if (std::ssize(embedding) != dim) {
    throw Error(fmt::format("{}: '{}' has {} values but '{}' has {}", name, key, embedding.size(), keys.front(), dim));
  }
  const auto is_bad = [](float value) { return !IsFinite(value); };
  // Counting vectorises, where a search that can stop early does not.
  if (std::ranges::count_if(embedding, is_bad) > 0) {
    const auto bad = std::ranges::find_if(embedding, is_bad);
    throw Error(fmt::format("{}: '{}' holds {} at index {}", name, key, *bad, bad - embedding.begin()));
  }
  keys.push_back(std::move(key));
  values.insert(values.end(), embedding.begin(), embedding.end());
}

Embeddings ReadEmbeddings(std::string_view rspecifier) {
  TableReader reader(rspecifier);
  Embeddings embeddings;
  embeddings.name = reader.Name();
  for (std::vector<float> embedding; reader.Next(embedding);) {
    // Text tables compose their keys' accents, and these must match them.
    embeddings.Add(IsUtf8Text(reader.Key()) ? ComposeAccents(reader.Key()) : reader.Key(), embedding);
    // With some to spare, since later keys may be shorter.
    if (embeddings.Count() == 1) ReserveInHugePages(embeddings.values, reader.EstimateCount() * embeddings.dim * 9 / 8);
  }
  if (embeddings.keys.empty()) throw Error(fmt::format("{}: holds no embedding", embeddings.name));
  const KeyIndex distinct(embeddings.keys, embeddings.name);
  return embeddings;
}

}  // namespace senone
