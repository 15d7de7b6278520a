#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace senone {

/// Vectors of one length, each with a key of its own.
struct Embeddings {
  /// Where they came from, for messages.
  std::string name;
  std::vector<std::string> keys;
  int64_t dim = 0;
  /// A row for each key.
  std::vector<float> values;

  int64_t Count() const { return std::ssize(keys); }
  std::span<const float> Row(int64_t row) const { return std::span(values).subspan(row * dim, dim); }
  std::vector<double> Mean(std::span<const int32_t> rows) const;

  /// The first sets `dim`. Throws if `embedding` is empty, has another length or holds a value that is not finite.
  void Add(std::string key, std::span<const float> embedding);
};

/// Reads a table of vectors in its order. Throws as Add does, and if the table is empty or repeats a key.
Embeddings ReadEmbeddings(std::string_view rspecifier);

}  // namespace senone
