#include "src/io/text-table.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/io/read-bytes.h"
#include "src/io/text.h"

namespace senone {
namespace {

/// Removes the first line and its ending from `contents`.
std::string_view TakeLine(std::string_view& contents) {
  const std::string_view line(contents.begin(),
                              std::ranges::find_if(contents, [](char byte) { return byte == '\n' || byte == '\r'; }));
  contents.remove_prefix(line.size());
  if (contents.starts_with('\r')) contents.remove_prefix(1);
  if (contents.starts_with('\n')) contents.remove_prefix(1);
  return line;
}

}  // namespace

TextTable::TextTable(std::string name, std::string_view contents) : name_(std::move(name)) {
  for (int64_t number = 1; !contents.empty(); ++number) {
    std::string_view line = TakeLine(contents);
    if (!IsUtf8Text(line)) throw Error(fmt::format("{}:{}: not UTF-8 text; convert it with iconv", name_, number));
    // On any line, because tables are often joined with cat.
    if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
    const std::string_view key = TakeWord(line);
    if (!key.empty()) entries_.push_back({ComposeAccents(key), std::string(Trim(line)), number});
  }
  std::ranges::stable_sort(entries_, {}, &Entry::key);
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
