#include "src/tables/table-reader.h"

#include <cctype>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/io/kaldi-log.h"
#include "src/io/text.h"

namespace senone {

TableReader::TableReader(std::string_view rspecifier) : specifier_(Specifier::Parse(rspecifier)) {
  if (specifier_.archive && specifier_.script) {
    throw Error(fmt::format("'{}' is for writing: read 'scp:{}'", rspecifier, *specifier_.script));
  }
  if (specifier_.archive) archive_.emplace(ExtendedName::ForReading(*specifier_.archive));
  if (specifier_.script) script_.emplace(*specifier_.script);
  if (specifier_.labels) labels_.emplace(*specifier_.labels);
}

const std::string& TableReader::Name() const {
  if (labels_) return labels_->Name();
  return script_ ? script_->Name() : archive_->Name();
}

int64_t TableReader::EstimateCount() const {
  if (script_) return std::ssize(script_->Entries());
  return entries_read_ == 0 ? 0 : archive_->Size() / (archive_->Position() / entries_read_);
}

bool TableReader::NextInArchive(const std::function<void()>& read_object) {
  std::string_view key;
  try {
    ended_ = ended_ || !ReadKey();
    if (ended_) return false;
    key = key_;
    read_object();
    ++entries_read_;
    return true;
  } catch (const Error& error) {
    const std::string message = key.empty() ? error.what() : fmt::format("{}: key '{}': {}", Name(), key, error.what());
    if (!specifier_.permissive) throw Error(message);
    KaldiWarning(message + "; the rest is left out");
    ended_ = true;
    return false;
  }
}

bool TableReader::ReadKey() {
  constexpr int kEnd = std::char_traits<char>::eof();
  constexpr size_t kLongestKey = 4096;
  std::streambuf& in = *archive_->Stream().rdbuf();
  int c = in.sgetc();
  while (c != kEnd && std::isspace(c) != 0) c = in.snextc();
  if (c == kEnd) return false;
  const int64_t start = archive_->Position();
  for (key_.clear(); c > ' ' && key_.size() < kLongestKey; c = in.snextc()) key_ += static_cast<char>(c);
  if (c != kEnd && std::isspace(c) == 0) {
    throw Error(fmt::format("{}: there is no key at byte {}: it is damaged, or not a Kaldi archive", Name(), start));
  }
  if (c == ' ' || c == '\t') in.sbumpc();
  if (key_.starts_with(kByteOrderMark)) key_.erase(0, kByteOrderMark.size());
  return true;
}

bool TableReader::TryScriptEntry(const Script::Entry& entry, const std::function<void()>& read_object) const {
  try {
    read_object();
    return true;
  } catch (const Error& error) {
    const std::string message =
        fmt::format("{}:{}: key '{}' in '{}': {}", Name(), entry.line, entry.key, entry.location, error.what());
    if (!specifier_.permissive) throw Error(message);
    KaldiWarning(message + "; the entry is left out");
    return false;
  }
}

}  // namespace senone
