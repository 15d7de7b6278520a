#include "src/io/text-table.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/io/line-reader.h"
#include "src/io/read-bytes.h"
#include "src/io/text.h"

namespace senone {

TextTable::TextTable(std::string name, std::string_view contents) : name_(std::move(name)) {
  LineReader lines(name_, contents);
  while (std::optional<std::string_view> line = lines.Next()) {
    const std::string_view key = TakeWord(*line);
    if (!key.empty()) entries_.push_back({ComposeAccents(key), std::string(Trim(*line)), lines.Number()});
  }
  // Kaldi's tables come sorted.
  if (!std::ranges::is_sorted(entries_, {}, &Entry::key)) std::ranges::stable_sort(entries_, {}, &Entry::key);
  const auto first = std::ranges::adjacent_find(entries_, {}, &Entry::key);
  if (first != entries_.end()) {
    throw Error(fmt::format("{}: duplicate key '{}', first on line {}", Locate(first[1]), first->key, first->line));
  }
}

const TextTable::Entry* TextTable::Find(std::string_view key) const {
  const auto found = std::ranges::lower_bound(entries_, key, {}, &Entry::key);
  return found != entries_.end() && found->key == key ? &*found : nullptr;
}

std::string TextTable::Locate(const Entry& entry) const { return fmt::format("{}:{}", name_, entry.line); }

TextTable ReadTextTable(const std::filesystem::path& path) {
  if (path == "-") return {"standard input", ReadStandardInput()};
  return {path.string(), ReadFile(path)};
}

}  // namespace senone
