#include "src/tables/table-reader.h"

#include <algorithm>
#include <cctype>
#include <cstdio>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/io/text.h"
#include "src/tables/script.h"
#include "src/tables/specifier.h"

namespace senone {

TableReader::TableReader(std::string_view rspecifier) {
  const Specifier specifier = Specifier::Parse(rspecifier);
  if (specifier.archive && specifier.script) {
    throw Error(fmt::format("'{}' is for writing: read 'scp:{}'", rspecifier, *specifier.script));
  }
  permissive_ = specifier.permissive;
  if (specifier.archive) {
    input_.emplace(ExtendedName::ForReading(*specifier.archive));
  } else {
    entries_ = script_.emplace(ReadScript(*specifier.script)).Entries();
    std::ranges::sort(entries_, {}, &TextTable::Entry::line);
  }
}

int64_t TableReader::EstimateCount() const {
  if (script_) return std::ssize(entries_);
  return entries_read_ == 0 ? 0 : input_->Size() / (input_->Position() / entries_read_);
}

bool TableReader::NextEntry(const ObjectReader& read) {
  while (script_ ? entries_read_ < std::ssize(entries_) : !abandoned_) {
    try {
      if (!script_) return NextInArchive(read);
      ReadScriptEntry(entries_[entries_read_++], read);
      return true;
    } catch (const Error& error) {
      if (!permissive_) throw;
      fmt::print(stderr, "warning: {}; {} is left out\n", error.what(), script_ ? "the entry" : "the rest");
      abandoned_ = !script_;
    }
  }
  return false;
}

bool TableReader::NextInArchive(const ObjectReader& read) {
  if (!ReadKey()) return false;
  try {
    read(input_->Stream(), {});
  } catch (const Error& error) {
    throw Error(fmt::format("{}: key '{}': {}", Name(), key_, error.what()));
  }
  ++entries_read_;
  return true;
}

bool TableReader::ReadKey() {
  constexpr int kEnd = std::char_traits<char>::eof();
  constexpr size_t kLongestKey = 4096;
  std::streambuf& in = *input_->Stream().rdbuf();
  int c = in.sgetc();
  while (c != kEnd && std::isspace(c) != 0) c = in.snextc();
  if (c == kEnd) return false;
  const int64_t start = input_->Position();
  for (key_.clear(); c > ' ' && key_.size() < kLongestKey; c = in.snextc()) key_ += static_cast<char>(c);
  if (c != kEnd && std::isspace(c) == 0) {
    throw Error(fmt::format("{}: there is no key at byte {}: it is damaged, or not a Kaldi archive", Name(), start));
  }
  if (c == ' ' || c == '\t') in.sbumpc();
  if (key_.starts_with(kByteOrderMark)) key_.erase(0, kByteOrderMark.size());
  return true;
}

void TableReader::ReadScriptEntry(const TextTable::Entry& entry, const ObjectReader& read) {
  key_ = entry.key;
  std::string_view location = entry.value;
  const std::string_view range = TakeRange(location);
  try {
    const ExtendedName name = ExtendedName::ForReading(location);
    if (!input_ || !input_->MoveTo(name)) input_.emplace(name);
    read(input_->Stream(), range);
    input_->Finish();
  } catch (const Error& error) {
    throw Error(fmt::format("{}: key '{}' in '{}': {}", script_->Locate(entry), key_, location, error.what()));
  }
}

}  // namespace senone
