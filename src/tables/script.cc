#include "src/tables/script.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/io/text.h"
#include "src/tables/extended-input.h"
#include "src/tables/htk-names.h"
#include "src/tables/range.h"

namespace senone {
namespace {

Script::Entry HtkEntry(std::string_view line, int64_t number) {
  std::string range(TakeRange(line));
  std::ranges::replace(range, ',', ':');
  const size_t equals = line.find('=');
  return {std::string(KeyOfHtkName(line.substr(0, equals))), std::string(line.substr(equals + 1)) + range, number};
}

}  // namespace

Script::Script(std::string_view name) {
  const NamedBytes file = ReadExtended(name);
  name_ = file.name;
  if (file.bytes.find(std::string_view(" \0", 2)) != std::string::npos) {
    throw Error(fmt::format("{}: is an archive, not a script: write 'ark:' in place of 'scp:'", name_));
  }
  std::string_view rest = file.bytes;
  for (int64_t number = 1; !rest.empty(); ++number) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
    try {
      if (std::optional<Entry> entry = ParseLine(line, number)) entries_.push_back(*std::move(entry));
    } catch (const Error& error) {
      throw Error(fmt::format("{}:{}: {}", name_, number, error.what()));
    }
  }
}

std::optional<Script::Entry> Script::ParseLine(std::string_view line, int64_t number) {
  line = Trim(line);
  if (line.empty()) return std::nullopt;
  if (const size_t space = line.find_first_of(" \t"); space != std::string_view::npos)
    return Entry{std::string(line.substr(0, space)), std::string(Trim(line.substr(space))), number};
  if (line.find_first_of("=/.") != std::string_view::npos) return HtkEntry(line, number);
  throw Error(fmt::format("'{}' has no file", line));
}

const Script::Entry* Script::Find(std::string_view key) {
  if (by_key_.size() < entries_.size()) {
    by_key_.clear();
    for (const Entry& entry : entries_) {
      const auto [first, is_new] = by_key_.emplace(entry.key, &entry);
      if (is_new) continue;
      throw Error(fmt::format("{}:{}: duplicate key '{}', first on line {}", name_, entry.line, entry.key,
                              first->second->line));
    }
  }
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? nullptr : found->second;
}

}  // namespace senone
